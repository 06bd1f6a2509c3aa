#include <algorithm>
#include <cmath>
#include <optional>

#include "cli/commands/commands.hpp"
#include "cli/request/request.hpp"
#include "cli/request/streaming.hpp"
#include "cli/run/host_transform.hpp"
#include "cli/run/reference.hpp"
#include "planner/problem/accuracy.hpp"
#include "planner/problem/halo_problem.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/short_forms.hpp"
#include "planner/problem/validate.hpp"
#include "runtime/measure/halo_check.hpp"
#include "runtime/measure/plan_arrays.hpp"

namespace wefft::cli {
namespace {

// The runs of a burst are enqueued together, so that nothing but the plan's own signals keeps them apart.
constexpr Index kLongestBurst = 50;
constexpr Index kMostBytesInBurst = Index{64} << 20;

// Returns the larger error, or NaN if either is.
double worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

double error_over_processes(Comparison all, const Context& context) {
  const auto sum = [&](long double own) { return sum_over_processes(context, static_cast<double>(own)); };
  all.squared_error = sum(all.squared_error);
  all.squared_reference = sum(all.squared_reference);
  for (Precise& miss : all.misses) miss = {sum(miss.real()), sum(miss.imag())};
  return all.relative_error();
}

double worst_error_in_burst(Plan& plan, Direction direction, std::uint64_t seed, Index size, const Job& job) {
  const Context context = context_of(plan);
  std::vector<Reference> references;
  std::vector<HostTransform> runs;
  job.together([&] {
    for (Index run = 0; run < size; ++run) {
      references.emplace_back(plan.problem(), direction, seed + run);
      runs.emplace_back(plan, direction, [&](HostBlock& block) { references.back().fill_source(block); });
    }
  });
  for (HostTransform& run : runs) run.enqueue();
  context.synchronize();
  double worst = 0;
  for (Index run = 0; run < size; ++run) {
    job.together([&] {
      for (int local = 0; local < context.local_ranks(); ++local)
        references[run].compare_result(runs[run].result(local));
    });
    worst = worse(worst, error_over_processes(references[run].comparison(), context));
  }
  return worst;
}

double worst_error(HostPlan& plan, Direction direction, std::uint64_t seed, Index runs) {
  const Problem& problem = plan.problem();
  const auto block_read_by = [&](Direction reader) {
    return block_of_problem(problem, reader, reader == Direction::forward ? plan.input_layout() : plan.output_layout());
  };
  double worst = 0;
  for (Index run = 0; run < runs; ++run) {
    HostBlock source = block_read_by(direction);
    HostBlock target = block_read_by(opposite(direction));
    Reference reference(problem, direction, seed + run);
    reference.fill_source(source);
    if (problem.in_place) target.bytes = source.bytes;
    const std::vector<std::byte>& read = problem.in_place ? target.bytes : source.bytes;
    direction == Direction::forward ? plan.forward(read, target.bytes) : plan.backward(read, target.bytes);
    reference.compare_result(target);
    worst = worse(worst, reference.comparison().relative_error());
  }
  return worst;
}

double worst_error(Plan& plan, Direction direction, std::uint64_t seed, Index runs, const Job& job) {
  const Problem& problem = plan.problem();
  double worst = 0;
  if (is_halo(problem) || !problem.pipeline.empty()) {
    PlanArrays arrays(plan);
    for (Index run = 0; run < runs; ++run) {
      worst = worse(worst, is_halo(problem) ? halo_error(plan, direction, arrays.arguments(direction), seed + run)
                                            : arrays.error_of(direction));
    }
    return worst;
  }
  // Rank 0's sizes are used, so that every process finds the same length of burst.
  const auto bytes = static_cast<Index>(plan.input_layout(0).bytes() + plan.output_layout(0).bytes());
  const Index burst = std::clamp<Index>(kMostBytesInBurst / std::max<Index>(bytes, 1), 1, kLongestBurst);
  for (Index run = 0; run < runs; run += burst)
    worst = worse(worst, worst_error_in_burst(plan, direction, seed + run, std::min(burst, runs - run), job));
  return worst;
}

}  // namespace

void check_command(const CommandLine& line, const Job& job) {
  const Problem problem = job.together([&] { return requested_problem(line); });
  const Index seed = job.together([&] { return parse_number<Index>(line.seed, "--seed"); });
  const Index runs = job.together([&] { return parse_number<Index>(line.repeat, "--repeat"); });
  if (runs == 0) throw BadRequest("--repeat is 0, which would check nothing; the least is 1");
  std::optional<Plan> on_ranks;
  std::optional<HostPlan> streamed;
  if (job.together([&] { return asks_to_stream(line, job); })) {
    if (!problem.pipeline.empty()) throw BadRequest("a pipeline is checked on the ranks; leave --memory-limit out");
    const Context context = streaming_context(line, job);
    job.print(describe(streamed.emplace(context, problem, streaming_options(line)), context, Direction::forward) +
              '\n');
  } else {
    const PlanOptions options = job.together([&] { return requested_options(line); });
    job.print(describe(on_ranks.emplace(plan_on_ranks(line, job, problem, options))) + '\n');
  }

  const double bound = error_bound(problem);
  bool all_pass = true;
  for (Direction direction : directions_of(problem)) {
    if (line.backward && direction == Direction::forward) continue;
    const double error = streamed ? worst_error(*streamed, direction, seed, runs)
                                  : worst_error(on_ranks.value(), direction, seed, runs, job);
    const bool passes = error <= bound;  // NaN fails too.
    job.print(fmt::format("{:8}  relative L2 error {:.2e}  (bound {:.1e})  {}{}\n",
                          problem.pipeline.empty() ? name_of(direction) : "pipeline", error, bound,
                          passes ? "ok" : "FAILED", runs > 1 ? fmt::format(", the worst of {} runs", runs) : ""));
    all_pass = all_pass && passes;
  }
  if (!all_pass) throw Failure(1, "the error is over the bound; please report this command and 'wefft doctor'");
}

}  // namespace wefft::cli
