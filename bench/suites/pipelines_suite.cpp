#include "bench/suites/pipelines_suite.hpp"

#include <algorithm>

#include "bench/baselines/pipeline_baselines.hpp"
#include "bench/harness/compile_together.hpp"
#include "bench/harness/filter.hpp"
#include "bench/harness/measure.hpp"
#include "bench/harness/scratch_variable.hpp"
#include "bench/suites/solver_rows.hpp"
#include "codegen/activity.hpp"
#include "planner/problem/accuracy.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "planner/problem/problem_json.hpp"

namespace wefft::bench {
namespace {

using detail::Access;

// The second is the plan that a pipeline is checked against.
std::vector<Blueprint> pipeline_blueprints(const PipelineCase& one, const Machine& machine) {
  return {make_blueprint(one.problem, machine),
          make_blueprint(one.problem, machine, {.engines = {Engine::cufft}, .fusion = false, .slices = 1})};
}

// cuFFT's c2r is undefined for the product with a random kernel. With that kernel's Hermitian part, it is the
// pipeline's.
void make_hermitian(const Context& alone, const Plan& convolution, const Arguments& call) {
  if (!convolution.layout("kernel").is_complex()) return;
  Plan plain(alone, transform_of(convolution.problem()), {.effort = Effort::estimate});
  void* kernel = const_cast<void*>(call.ports.front());
  plain.backward(kernel, call.target);
  plain.forward(call.target, kernel);
  alone.synchronize();
}

// Returns the best time and the least workspace among the baseline's variants.
Row measure_baseline(const Context& alone, const Problem& problem, Workload workload) {
  Plan plan(alone, problem, {.effort = Effort::estimate});
  PlanArrays arrays(plan);
  Row best{.name = {}, .ms = HUGE_VAL, .tolerance = error_bound(problem), .figures = {{"workspace_mb", HUGE_VAL}}};
  for (bool in_place : workload == Workload::navier_stokes || workload == Workload::runge_kutta
                           ? std::vector{false, true}
                           : std::vector{false}) {
    const PipelineBaseline baseline = make_pipeline_baseline(alone, plan, workload, in_place);
    const Work work = [&](Stream stream) { baseline.run(arrays.arguments(Direction::forward, stream).front()); };
    const Work checked = [&](Stream stream) {
      if (workload == Workload::convolution) make_hermitian(alone, plan, arrays.arguments(Direction::forward).front());
      work(stream);
    };
    if (best.is_right()) best.error = arrays.error_of(Direction::forward, checked);
    best.ms = std::min(best.ms, graph_ms(alone, work));
    double& megabytes = best.figures["workspace_mb"];
    megabytes = std::min(megabytes, static_cast<double>(baseline.workspace_bytes) / kMegabyte);
  }
  return best;
}

Row measure_case(int gpu, const PipelineCase& one, const Row& baseline) {
  const Context context = Context::local(std::vector(one.ranks, gpu));
  const Reference reference(context, one.problem, false);
  const ScratchVariable tunings("WEFFT_TUNING_DIR");
  Plan plan(context, one.problem, {.effort = one.is_tuned ? Effort::tune : Effort::estimate});
  Row row = Trial(context, plan, reference).measure(one.name, Direction::forward);
  row.baseline_ms = baseline.ms;
  if (!baseline.is_right()) row.error = baseline.error;
  // This leaves out the room that a sphere's workspace keeps for other k-points.
  const Index bytes = one.ranks * Access::state(plan)->half(Direction::forward).programs.front().workspace_bytes;
  row.figures.erase("workspace_in_L");
  row.figures["speed_up"] = baseline.ms / row.ms;
  row.figures["workspace_mb"] = static_cast<double>(bytes) / kMegabyte;
  row.figures["baseline_workspace_mb"] = baseline.figures.at("workspace_mb");
  return row;
}

Row measure_parameter_changes(const Context& alone, const std::string& name) {
  constexpr int kCalls = 101;
  Plan plan(alone, diffusion_problem(), {.effort = Effort::estimate});
  PlanArrays arrays(plan);
  Row row{.name = name, .error = arrays.error_of(Direction::forward), .tolerance = error_bound(plan.problem())};
  const Arguments ends = arrays.arguments(Direction::forward).front();
  const auto run = [&](double time, Stream stream) { plan.run(ends.source, ends.target, {{"time", time}}, stream); };
  row.baseline_ms = time_ms(alone, [&](Stream stream) { run(0.5, stream); });
  double time = 0;
  row.ms = time_ms(alone, [&](Stream stream) { run(time += 1e-6, stream); });

  const long kernels = activity.kernels;
  const long captures = activity.captures;
  for (const double change : {0.0, 1e-6}) {
    std::vector<double> times(kCalls);
    for (double& ms : times) ms = host_ms([&] { run(time += change, nullptr); });
    alone.synchronize();
    row.figures[change == 0 ? "call_us" : "call_with_new_value_us"] = 1e3 * median(times);
  }
  row.figures["compilations"] = static_cast<double>(activity.kernels - kernels);
  row.figures["captures"] = static_cast<double>(activity.captures - captures);
  return row;
}

}  // namespace

void run_pipelines_suite(const Context& context, const std::string& filter, const std::function<void(Row)>& add) {
  const std::vector<PipelineCase> cases = select_and_compile(context, pipeline_cases(), filter, pipeline_blueprints);
  const Context alone = Context::local({context.gpu()});
  std::map<std::string, Row> baselines;
  for (const PipelineCase& one : cases) {
    Problem on_one_rank = one.problem;
    on_one_rank.decomposition = {};
    const std::string key = wefft::to_json(on_one_rank);
    if (!baselines.contains(key)) baselines.emplace(key, measure_baseline(alone, on_one_rank, one.workload));
    add(measure_case(context.gpu(), one, baselines.at(key)));
  }
  run_solver_rows(alone, filter, add);
  const std::string name = "changing a parameter: 64^3 r2c f64, against keeping it";
  if (passes_filter(name, filter)) add(measure_parameter_changes(alone, name));
}

}  // namespace wefft::bench
