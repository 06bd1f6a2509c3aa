#include <array>
#include <optional>

#include "cli/commands.hpp"
#include "cli/host_transform.hpp"
#include "cli/reference.hpp"
#include "cli/request.hpp"
#include "cli/streaming.hpp"
#include "planner/accuracy.hpp"
#include "planner/names.hpp"
#include "planner/planner.hpp"
#include "planner/problem_json.hpp"
#include "runtime/measure/halo_check.hpp"
#include "runtime/measure/plan_arrays.hpp"

namespace wefft::cli {
namespace {

double relative_error(HostTransform& transform, Direction direction, Index seed, const Job& job) {
  Plan& plan = transform.plan();
  if (plan.problem().halo) return halo_error(plan, direction, PlanArrays(plan).arguments(direction), seed);
  if (!plan.problem().pipeline.empty()) return PlanArrays(plan).error_of(direction);
  Reference reference = job.together([&] { return Reference(plan.problem(), direction, seed); });
  transform.execute(
      direction, [&](HostBlock& block) { reference.fill_source(block); },
      [&](const HostBlock& block) { reference.compare_result(block); });
  const Comparison& own = reference.comparison();
  std::array squares{own.squared_error, own.squared_reference};
  std::vector<std::complex<double>> misses(own.misses.begin(), own.misses.end());
  job.sum(squares);
  job.sum({reinterpret_cast<double*>(misses.data()), 2 * misses.size()});
  return Comparison{squares[0], squares[1], {misses.begin(), misses.end()}}.relative_error();
}

double relative_error(HostPlan& plan, Direction direction, Index seed) {
  const Problem& problem = plan.problem();
  const auto layout_read_by = [&](Direction reader) {
    return reader == Direction::forward ? plan.input_layout() : plan.output_layout();
  };
  HostBlock source = block_of_problem(problem, direction, layout_read_by(direction));
  HostBlock target = block_of_problem(problem, opposite(direction), layout_read_by(opposite(direction)));
  Reference reference(problem, direction, seed);
  reference.fill_source(source);
  if (problem.in_place) target.bytes = source.bytes;
  const std::vector<std::byte>& read = problem.in_place ? target.bytes : source.bytes;
  direction == Direction::forward ? plan.forward(read, target.bytes) : plan.backward(read, target.bytes);
  reference.compare_result(target);
  return reference.comparison().relative_error();
}

}  // namespace

void check_command(const CommandLine& line, const Job& job) {
  const Problem problem = job.together([&] { return requested_problem(line); });
  const Index seed = job.together([&] { return parse_number<Index>(line.seed, "--seed"); });
  std::optional<HostTransform> on_ranks;
  std::optional<HostPlan> streamed;
  if (job.together([&] { return asks_to_stream(line, job); })) {
    if (!problem.pipeline.empty()) throw BadRequest("a pipeline is checked on the ranks; leave --memory-limit out");
    const Context context = streaming_context(line, job);
    job.print(describe(streamed.emplace(context, problem, streaming_options(line)), context, Direction::forward) +
              '\n');
  } else {
    job.print(on_ranks.emplace(job, line, problem).describe() + '\n');
  }

  const double bound = error_bound(problem);
  bool all_pass = true;
  for (Direction direction : directions_of(problem)) {
    if (line.backward && direction == Direction::forward) continue;
    const double error =
        streamed ? relative_error(*streamed, direction, seed) : relative_error(on_ranks.value(), direction, seed, job);
    const bool passes = error <= bound;  // and NaN does not
    job.print(fmt::format("{:8}  relative L2 error {:.2e}  (bound {:.1e})  {}\n",
                          problem.pipeline.empty() ? name_of(direction) : "pipeline", error, bound,
                          passes ? "ok" : "FAILED"));
    all_pass = all_pass && passes;
  }
  if (!all_pass) throw Failure(1, "the error is over the bound; please report this command and 'wefft doctor'");
}

}  // namespace wefft::cli
