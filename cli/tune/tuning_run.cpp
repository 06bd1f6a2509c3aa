#include "cli/tune/tuning_run.hpp"

#include <cstdio>

#include "bench/harness/step_times.hpp"
#include "cli/job/progress_bar.hpp"
#include "cli/request/request.hpp"
#include "planner/problem/choices_json.hpp"
#include "runtime/plan/plan_builder.hpp"
#include "runtime/plan_request.hpp"

namespace wefft::cli {
namespace {

// Prints a line for each candidate after the first `shown`, which it counts on.
void print_candidates(const TuningProgress& progress, double budget, int& shown) {
  for (; shown < count(progress.so_far.candidates); ++shown) {
    const Candidate& candidate = progress.so_far.candidates[shown];
    const std::string result =
        candidate.failure.empty() ? readable_ms(candidate.ms) + " ms" : "failed: " + brief_failure(candidate.failure);
    std::fprintf(stderr, "%6.1f of %g s  candidate %d (%s): %s\n", progress.seconds, budget, shown + 1,
                 candidate.name.c_str(), result.c_str());
  }
}

void draw_bar(const ProgressBar& bar, const TuningProgress& progress, double budget) {
  const SearchResult& found = progress.so_far;
  std::string line = fmt::format("{:.0f}/{:g} s, {}, {}", progress.seconds, budget,
                                 counted(count(found.candidates), "plan"), counted(found.tiles_timed, "tile"));
  const Candidate* best = nullptr;
  for (const Candidate& candidate : found.candidates) {
    if (candidate.failure.empty() && (best == nullptr || candidate.ms < best->ms)) best = &candidate;
  }
  if (best != nullptr) line += fmt::format(", best {} ms ({})", readable_ms(best->ms), best->name);
  bar.draw(progress.seconds / budget, line);
}

// Shows where the winner's time goes. Collective.
std::vector<StepShare> time_winners_steps(const Context& context, const TuningReport& report) {
  constexpr double kCare = 0.25;
  Plan plan = detail::Access::plan(PlanBuilder(detail::Access::state(context), report.winner).finish({}));
  PlanArrays arrays(plan);
  arrays.fill_at_random();
  std::vector<StepShare> steps;
  for (Direction direction : directions_of(plan.problem())) {
    const Program& program = arrays.plan().half(direction).programs.front();
    plan.execute(direction, arrays.arguments(direction));
    context.synchronize();
    for (const auto& [chunks, ms] : bench::time_steps(arrays, direction, report.ms / 2, kCare).steps)
      steps.push_back({direction, program.steps[chunks[0]].label, ms});
  }
  context.synchronize();
  return steps;
}

}  // namespace

TuningRequest requested_tuning(const CommandLine& line) {
  TuningRequest request{.budget = line.budget};
  if (line.start_file) request.start = parse_choices(read_choices_file(*line.start_file));
  return request;
}

TuningRecord run_tuning(const Job& job, const Context& context, const Problem& problem, const PlanOptions& options,
                        TuningRequest request) {
  return job.together([&] {
    std::optional<ProgressBar> bar;
    int shown = 0;
    if (job.is_first()) {
      request.progress = [&own = bar.emplace(), &shown,
                          budget = request.budget.count()](const TuningProgress& progress) {
        own.is_visible() ? draw_bar(own, progress, budget) : print_candidates(progress, budget, shown);
      };
      request.progress({0, {}});
    }
    const TuningReport report = tune_plan(detail::Access::state(context), problem, options, std::move(request));
    TuningRecord record = record_of(report);
    record.steps = time_winners_steps(context, report);
    return record;
  });
}

}  // namespace wefft::cli
