#include "cli/tune/tuning_run.hpp"

#include <optional>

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

}  // namespace wefft::cli
