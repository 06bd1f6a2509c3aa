#include "cli/tune/tuning_run.hpp"

#include <optional>

#include "cli/job/output_file.hpp"
#include "cli/request/request.hpp"
#include "cli/tune/tuning_progress.hpp"
#include "planner/problem/choices_json.hpp"
#include "runtime/plan_request.hpp"

namespace wefft::cli {

TuningRequest requested_tuning(const CommandLine& line) {
  TuningRequest request{.budget = line.budget, .times_steps = true};
  if (line.start_file) request.start = parse_choices(read_choices_file(*line.start_file));
  return request;
}

TuningRecord run_tuning(const Job& job, const Context& context, const Problem& problem, const PlanOptions& options,
                        TuningRequest request) {
  return job.together([&] {
    std::optional<ProgressDisplay> display;
    if (job.is_first()) {
      display.emplace(request.budget.count());
      request.progress = [&](const TuningProgress& progress) { display->show(progress); };
    }
    return record_of(tune_plan(detail::Access::state(context), problem, options, std::move(request)));
  });
}

// Nothing is kept open, so that a kill during a long tuning leaves no temporary file.
void require_writable_output(const std::string& path) {
  const Job alone;
  const OutputFile trial(alone, path, 1);
}

void write_output(const std::string& path, std::string_view text) {
  const Job alone;
  OutputFile output(alone, path, static_cast<Index>(text.size()));
  output.file().write_at(0, std::as_bytes(std::span(text)));
  output.commit();
}

}  // namespace wefft::cli
