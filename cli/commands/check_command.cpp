#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "cli/commands/commands.hpp"
#include "cli/request/request.hpp"
#include "cli/request/streaming.hpp"
#include "cli/run/host_transform.hpp"
#include "cli/run/reference.hpp"
#include "planner/planner.hpp"
#include "planner/problem/accuracy.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/problem_json.hpp"
#include "runtime/measure/halo_check.hpp"
#include "runtime/measure/plan_arrays.hpp"

namespace wefft::cli {
namespace {

// The runs of a burst are enqueued together, so that nothing but the plan's own signals keeps them apart.
constexpr Index kLongestBurst = 50;
constexpr Index kMostBytesInBurst = Index{64} << 20;

// Returns the larger error, or NaN if either is.
double worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

double error_over_job(const Comparison& own, const Job& job) {
  std::array squares{own.squared_error, own.squared_reference};
  std::vector<std::complex<double>> misses(own.misses.begin(), own.misses.end());
  job.sum(squares);
  job.sum({reinterpret_cast<double*>(misses.data()), 2 * misses.size()});
  return Comparison{squares[0], squares[1], {misses.begin(), misses.end()}}.relative_error();
}

// One execution, on arrays and random data of its own.
class CheckedRun {
 public:
  CheckedRun(HostTransform& transform, Direction direction, std::uint64_t seed)
      : transform_(transform),
        direction_(direction),
        reference_(transform.plan().problem(), direction, seed),
        source_(transform.array_read_by(direction)) {
    if (!transform.plan().problem().in_place) own_target_ = transform.array_read_by(opposite(direction));
    for (int local = 0; local < source_.local_ranks(); ++local) {
      HostBlock block = transform_.block_read_by(direction, local);
      reference_.fill_source(block);
      source_.copy_from_host(block.bytes, local);
    }
  }

  void enqueue() {
    Plan& plan = transform_.plan();
    direction_ == Direction::forward ? plan.forward(source_, target()) : plan.backward(source_, target());
  }

  const Comparison& compare() {
    for (int local = 0; local < source_.local_ranks(); ++local) {
      HostBlock block = transform_.block_read_by(opposite(direction_), local);
      target().copy_to_host(block.bytes, local);
      reference_.compare_result(block);
    }
    return reference_.comparison();
  }

 private:
  Array<std::byte>& target() { return own_target_ ? *own_target_ : source_; }

  HostTransform& transform_;
  Direction direction_;
  Reference reference_;
  Array<std::byte> source_;
  std::optional<Array<std::byte>> own_target_;
};

double worst_error_in_burst(HostTransform& transform, Direction direction, std::uint64_t seed, Index size,
                            const Job& job) {
  std::vector<CheckedRun> runs;
  job.together([&] {
    for (Index run = 0; run < size; ++run) runs.emplace_back(transform, direction, seed + run);
  });
  // This is not done `together`: if it fails on one process, the others are stuck in an exchange and cannot agree.
  for (CheckedRun& run : runs) run.enqueue();
  transform.context().synchronize();
  double worst = 0;
  for (CheckedRun& run : runs) worst = worse(worst, error_over_job(job.together([&] { return run.compare(); }), job));
  return worst;
}

double relative_error(HostPlan& plan, Direction direction, std::uint64_t seed) {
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

double worst_error(HostPlan& plan, Direction direction, std::uint64_t seed, Index runs) {
  double worst = 0;
  for (Index run = 0; run < runs; ++run) worst = worse(worst, relative_error(plan, direction, seed + run));
  return worst;
}

double worst_error(HostTransform& transform, Direction direction, std::uint64_t seed, Index runs, const Job& job) {
  Plan& plan = transform.plan();
  const Problem& problem = plan.problem();
  double worst = 0;
  if (problem.halo || !problem.pipeline.empty()) {
    PlanArrays arrays(plan);
    for (Index run = 0; run < runs; ++run) {
      worst = worse(worst, problem.halo ? halo_error(plan, direction, arrays.arguments(direction), seed + run)
                                        : arrays.error_of(direction));
    }
    return worst;
  }
  // Rank 0's sizes are used, so that every process finds the same length of burst.
  const auto bytes = static_cast<Index>(plan.input_layout(0).bytes() + plan.output_layout(0).bytes());
  const Index burst = std::clamp<Index>(kMostBytesInBurst / std::max<Index>(bytes, 1), 1, kLongestBurst);
  for (Index run = 0; run < runs; run += burst)
    worst = worse(worst, worst_error_in_burst(transform, direction, seed + run, std::min(burst, runs - run), job));
  return worst;
}

}  // namespace

void check_command(const CommandLine& line, const Job& job) {
  const Problem problem = job.together([&] { return requested_problem(line); });
  const Index seed = job.together([&] { return parse_number<Index>(line.seed, "--seed"); });
  const Index runs = job.together([&] { return parse_number<Index>(line.repeat, "--repeat"); });
  if (runs == 0) throw BadRequest("--repeat is 0, which would check nothing; the least is 1");
  std::optional<HostTransform> on_ranks;
  std::optional<HostPlan> streamed;
  if (job.together([&] { return asks_to_stream(line, job); })) {
    if (!problem.pipeline.empty()) throw BadRequest("a pipeline is checked on the ranks; leave --memory-limit out");
    const Context context = streaming_context(line, job);
    job.print(describe(streamed.emplace(context, problem, streaming_options(line)), context, Direction::forward) +
              '\n');
  } else {
    const PlanOptions options = job.together([&] { return requested_options(line); });
    job.print(on_ranks.emplace(job, line, problem, options).describe() + '\n');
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
