#include "bench/harness/trace.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "planner/model/cost.hpp"
#include "planner/print/program_printer.hpp"
#include "planner/problem/names.hpp"

namespace wefft::bench {
namespace {

// Rounds to whole nanoseconds, as Perfetto does, so that neighbouring events cannot overlap by rounding.
double microseconds(double ms) { return std::round(ms * 1e6) / 1e3; }

}  // namespace

std::string to_trace_events(const Blueprint& blueprint, Direction direction, const Timeline& timeline) {
  std::string events;
  const auto add = [&](const nlohmann::json& event) { events += (events.empty() ? "" : ",\n") + event.dump(); };
  const int ranks = count(timeline);
  for (int rank = 0; rank < ranks; ++rank) {
    // As on Linux, no id is 0, and no two processes share a thread's.
    const int process = rank + 1;
    const int kernels = ranks + 2 * rank + 1;
    const int exchanges = kernels + 1;
    const auto name = [&](const char* what, int track, const std::string& text) {
      add({{"ph", "M"}, {"name", what}, {"pid", process}, {"tid", track}, {"args", {{"name", text}}}});
    };
    name("process_name", kernels, fmt::format("rank {}", rank));
    name("thread_name", kernels, "kernels");
    name("thread_name", exchanges, "exchanges");
    const Program program = make_program(blueprint, direction, rank);
    for (int index = 0; index < count(program.steps); ++index) {
      const Step& step = program.steps[index];
      const StepSpan& span = timeline[rank][index];
      const Cost cost = cost_of(program, step);
      add({{"ph", "X"},
           {"name", title_of(step)},
           {"pid", process},
           {"tid", step.is_in_second_queue() ? exchanges : kernels},
           {"ts", microseconds(span.start_ms)},
           {"dur", microseconds(span.end_ms) - microseconds(span.start_ms)},
           {"args", {{"step", index}, {"memory_bytes", cost.memory_bytes}, {"sent_bytes", cost.sent_bytes}}}});
    }
  }
  const nlohmann::json about{{"problem", summary(blueprint.problem)}, {"direction", name_of(direction)}};
  return fmt::format("{{\"otherData\": {}, \"traceEvents\": [\n{}\n]}}\n", about.dump(), events);
}

}  // namespace wefft::bench
