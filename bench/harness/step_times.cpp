#include "bench/harness/step_times.hpp"

#include <algorithm>

namespace wefft::bench {
namespace {

Timeline record_timeline(detail::PlanState& plan, Direction direction, std::span<const Arguments> arguments) {
  const Context context = detail::Access::context(plan.context);
  Timeline own;
  start_together(context);
  plan.run(direction, {.arguments = arguments, .timeline = &own});
  context.check();
  if (context.size() == context.local_ranks()) return own;
  Timeline all(context.size());
  for (const StepSpan& span : own.front()) {
    const std::vector<double> starts = gather(context, span.start_ms);
    const std::vector<double> ends = gather(context, span.end_ms);
    for (int rank = 0; rank < context.size(); ++rank) all[rank].push_back({starts[rank], ends[rank]});
  }
  return all;
}

// The time that the slowest rank spent in these steps.
double busy_ms(const Timeline& timeline, const std::vector<int>& steps) {
  double most = 0;
  for (const std::vector<StepSpan>& spans : timeline) {
    double total = 0;
    for (int step : steps) total += spans[step].end_ms - spans[step].start_ms;
    most = std::max(most, total);
  }
  return most;
}

double last_end_ms(const Timeline& timeline) {
  double latest = 0;
  for (const std::vector<StepSpan>& spans : timeline) latest = std::max(latest, spans.back().end_ms);
  return latest;
}

}  // namespace

Timeline typical_timeline(const PlanArrays& arrays, Direction direction, double ms) {
  constexpr double kTotalMs = 200;
  constexpr double kMostExecutions = 5;
  std::vector<Timeline> timelines(static_cast<int>(std::min(kTotalMs / ms, kMostExecutions)) | 1);
  for (Timeline& timeline : timelines)
    timeline = record_timeline(arrays.plan(), direction, arrays.arguments(direction));
  std::ranges::sort(timelines, {}, last_end_ms);
  return timelines[timelines.size() / 2];
}

StepTimes time_steps(PlanArrays& arrays, Direction direction, double ms, double care) {
  const Program& program = arrays.plan().half(direction).programs.front();
  StepTimes times;
  // Between processes a step cannot run without those around it.
  if (!program.shares_graph) times.timeline = typical_timeline(arrays, direction, ms);
  for (const std::vector<int>& chunks : chunks_of_steps(program)) {
    times.steps.push_back(
        {chunks, program.shares_graph ? arrays.time_alone(direction, chunks, care) : busy_ms(times.timeline, chunks)});
  }
  return times;
}

Shares shares_of(const Program& program, const Timeline& timeline) {
  double end_ms = 0;
  double transfer_ms = 0;
  for (int step = 0; step < count(program.steps); ++step) {
    StepSpan latest;
    for (const std::vector<StepSpan>& spans : timeline)
      latest = {std::max(latest.start_ms, spans[step].start_ms), std::max(latest.end_ms, spans[step].end_ms)};
    end_ms = std::max(end_ms, latest.end_ms);
    if (program.steps[step].is_exchange()) transfer_ms += latest.end_ms - latest.start_ms;
  }
  return {end_ms - transfer_ms, transfer_ms};
}

}  // namespace wefft::bench
