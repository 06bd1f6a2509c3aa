#include "bench/suites/layouts_suite.hpp"

#include <algorithm>

#include "bench/baselines/layout_baselines.hpp"
#include "bench/cases/layout_cases.hpp"
#include "bench/harness/compile_together.hpp"
#include "bench/harness/filter.hpp"
#include "bench/harness/halo_rows.hpp"
#include "bench/harness/measure.hpp"
#include "planner/model/cost.hpp"
#include "planner/problem/accuracy.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/problem_json.hpp"
#include "runtime/measure/timer.hpp"

namespace wefft::bench {
namespace {

using detail::Access;

constexpr std::array kDirections{Direction::forward, Direction::backward};
using Pair = std::array<Row, 2>;

Index first_exchange_bytes(const Blueprint& blueprint) {
  const Program program = make_program(blueprint, Direction::backward, 0);
  for (const Step& step : program.steps) {
    if (const Index sent = cost_of(program, step).sent_bytes; sent > 0) return sent;
  }
  return 0;
}

std::vector<Blueprint> layout_blueprints(const LayoutCase& one, const Machine& machine) {
  std::vector blueprints{make_blueprint(one.problem, machine, {.transport = one.transport})};
  if (one.plain) blueprints.push_back(make_blueprint(*one.plain, machine));
  return blueprints;
}

class LayoutRunner {
 public:
  explicit LayoutRunner(const Context& context) : gpu_(context.gpu()), alone_(Context::local({gpu_})) {}

  std::vector<Row> rows_of(const LayoutCase& one) {
    const Problem& problem = one.problem;
    Pair rows = measure(one);
    if (one.plain) {
      compare(rows, baseline_rows(*one.plain, [&] { return measure({"", *one.plain, one.ranks}); }));
    } else if (problem.sphere || !problem.pad.list.empty()) {
      Problem on_one_rank = problem;
      on_one_rank.decomposition = {};
      compare(rows, baseline_rows(on_one_rank, [&] { return measure_library(on_one_rank); }));
    }
    if (problem.element_bytes != 0) std::ranges::for_each(rows, add_copy_share);
    if (problem.output_distribution == OutputDistribution::input) add_sweeps_between_processes(rows, one);
    if (!problem.pad.list.empty() && one.ranks > 1) add_pruned_share(rows[1], one);
    if (!problem.sphere) return {rows.begin(), rows.end()};
    return {round_trip(one.name, rows)};
  }

  // Times the plans of further k-points while the first is alive, as in a code that keeps them all.
  Row k_point_row(const std::string& name, Index side, bool from_lists) const {
    constexpr int kPoints = 21;
    const PlanOptions options{.effort = Effort::estimate};
    const Plan first(alone_, sphere_problem(side), options);
    std::vector<Plan> plans;
    std::vector<double> times;
    for (int point = 0; point < kPoints; ++point) {
      Problem problem = sphere_problem(side);
      problem.sphere->k_point = {point / 41.0, point / -43.0, point / 47.0};
      if (from_lists) problem.sphere = Sphere{{wave_vectors_of(problem)}};
      times.push_back(
          host_ms([&] { plans.emplace_back(alone_, problem, PlanOptions{.workspace = first.workspace()}); }));
      // Lists take other kernels than a lattice does.
      if (from_lists && point == 0) times.clear();
    }
    return {.name = name,
            .ms = median(times),
            .error = PlanArrays(plans.back()).error_of(Direction::backward),
            .tolerance = error_bound(first.problem()),
            .figures = {{"slowest_ms", *std::max_element(times.begin(), times.end())}}};
  }

 private:
  static std::vector<WaveVector> wave_vectors_of(const Problem& problem) {
    return Access::layout(make_blueprint(problem, {}), Direction::backward, 0).wave_vectors();
  }

  Pair measure(const LayoutCase& one) {
    const Context context = Context::local(std::vector(one.ranks, gpu_));
    if (!reference_ || !reference_->serves(one.problem, true)) {
      reference_.reset();
      reference_.emplace(context, one.problem, true);
    }
    Plan plan(context, one.problem, {.transport = one.transport, .effort = Effort::estimate});
    Trial trial(context, plan, *reference_);
    Pair rows;
    for (Direction direction : kDirections) {
      rows[static_cast<int>(direction)] = trial.measure(fmt::format("{}, {}", one.name, name_of(direction)), direction);
    }
    return rows;
  }

  Pair measure_library(const Problem& problem) const {
    Plan plan(alone_, problem, {.effort = Effort::estimate});
    PlanArrays arrays(plan);
    Pair rows;
    for (Direction direction : kDirections) {
      const Baseline baseline = make_layout_baseline(alone_, plan, direction);
      const Arguments ends = arrays.arguments(direction).front();
      const Work work = [&](Stream stream) { baseline(const_cast<void*>(ends.source), ends.target, stream); };
      Row& row = rows[static_cast<int>(direction)];
      row.error = arrays.error_of(direction, work);
      row.tolerance = error_bound(problem);
      row.ms = graph_ms(alone_, work);
    }
    return rows;
  }

  template <class Measure>
  const Pair& baseline_rows(const Problem& problem, const Measure& measure_it) {
    const std::string key = wefft::to_json(problem);
    if (!baselines_.contains(key)) baselines_.emplace(key, measure_it());
    return baselines_.at(key);
  }

  static void compare(Pair& rows, const Pair& baselines) {
    for (int side = 0; side < 2; ++side) {
      rows[side].baseline_ms = baselines[side].ms;
      if (!baselines[side].is_right()) rows[side].error = baselines[side].error;
    }
  }

  static void add_copy_share(Row& row) {
    double slowest_ms = 0;
    for (const StepTime& step : row.steps) {
      if (step.registers > 0) slowest_ms = std::max(slowest_ms, step.ms);
    }
    row.figures["least_share_of_copy"] = row.pass_ms.value() / slowest_ms;
  }

  static void add_sweeps_between_processes(Pair& rows, const LayoutCase& one) {
    const Blueprint blueprint = make_blueprint(one.problem, {one.ranks, Ranks::gpu_processes});
    for (Direction direction : kDirections) {
      rows[static_cast<int>(direction)].figures["sweeps_between_processes"] =
          cost_of(make_program(blueprint, direction, 0)).sweeps;
    }
  }

  static void add_pruned_share(Row& backward, const LayoutCase& one) {
    const Extents lengths = Dimensions(one.problem).lengths;
    Problem unpruned = one.problem;
    unpruned.shape.assign(lengths.begin() + 1, lengths.end());
    unpruned.pad = {};
    backward.figures["first_exchange_share"] =
        static_cast<double>(first_exchange_bytes(make_blueprint(one.problem, {one.ranks}))) /
        static_cast<double>(first_exchange_bytes(make_blueprint(unpruned, {one.ranks})));
  }

  static Row round_trip(const std::string& name, const Pair& rows) {
    Row both = rows[1];
    both.name = name + ", to the grid and back";
    both.ms += rows[0].ms;
    both.baseline_ms = rows[0].baseline_ms.value() + rows[1].baseline_ms.value();
    if (!(rows[0].error <= both.error)) both.error = rows[0].error;
    both.steps.insert(both.steps.end(), rows[0].steps.begin(), rows[0].steps.end());
    both.figures = {{"speed_up", *both.baseline_ms / both.ms},
                    {"workspace_in_L", rows[0].figures.at("workspace_in_L")}};
    return both;
  }

  int gpu_;
  Context alone_;
  std::optional<Reference> reference_;
  /// The baselines that have been measured, by problem.
  std::map<std::string, Pair> baselines_;
};

}  // namespace

void run_layouts_suite(const Context& context, const std::string& filter, const std::function<void(Row)>& add) {
  const std::vector<LayoutCase> cases = select_and_compile(context, layout_cases(), filter, layout_blueprints);
  LayoutRunner runner(context);
  for (const LayoutCase& one : cases) std::ranges::for_each(runner.rows_of(one), add);
  run_halo_rows(context, filter, add);
  for (Index side : {48, 96, 180}) {
    for (bool from_lists : {false, true}) {
      const std::string name =
          fmt::format("planning a further k-point: {}^3, from {}", side, from_lists ? "lists" : "a lattice");
      if (passes_filter(name, filter)) add(runner.k_point_row(name, side, from_lists));
    }
  }
}

}  // namespace wefft::bench
