#include "bench/harness/measure.hpp"

#include <algorithm>
#include <cmath>

#include "build_config.hpp"
#include "planner/model/cost.hpp"
#include "planner/model/time_model.hpp"
#include "planner/problem/accuracy.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "runtime/measure/timer.hpp"

#if WEFFT_HAVE_CUDA
#include "runtime/gpu/gpu_tasks.hpp"
#endif

namespace wefft::bench {
namespace {

using detail::Access;

// Replayed rows are many, and their steps only explain the time of the whole.
constexpr double kCareForReplayedSteps = 0.25;

// The number of transforms for each member of the batch.
int transforms_in(const Problem& problem) {
  if (problem.pipeline.empty()) return 1;
  int transforms = 0;
  int fields = source_fields(problem);
  for (const PipelineStage& stage : problem.pipeline) {
    const auto* user = std::get_if<Operator>(&stage);
    if (user != nullptr) fields = user->outputs;
    if (std::holds_alternative<Direction>(stage)) transforms += fields;
  }
  return transforms;
}

// This is the usual count of 5 N log2 N, and half of that for real data. Zeros that are skipped count too.
double nominal_flops(const Problem& problem) {
  const Dimensions dimensions(problem);
  double levels = 0;
  for (int dim = 0; dim < count(dimensions.kinds); ++dim) {
    if (dimensions.kinds[dim] != Kind::none) levels += std::log2(dimensions.lengths[dim]);
  }
  return transforms_in(problem) * (dimensions.input_element.is_complex ? 5 : 2.5) * levels *
         static_cast<double>(product(dimensions.lengths));
}

void add_exchange_figures(const Program& program, const StepTimes& times, Row& row) {
  int most_chunks = 1;
  for (const StepTimes::Entry& step : times.steps) most_chunks = std::max(most_chunks, count(step.chunks));
  row.figures["chunks"] = most_chunks;
  if (most_chunks > 1) return;
  const Shares shares = shares_of(program, times.timeline);
  row.figures["compute_ms"] = shares.compute_ms;
  row.figures["transfer_ms"] = shares.transfer_ms;
}

// Returns the registers and the spilled bytes of each thread, or zeros unless the step is a generated kernel on a GPU.
std::pair<int, int> resources_of(const detail::PlanState& plan, const Step& step) {
  std::pair<int, int> found;
  const int gpu = plan.context->gpus.front();
  const auto kernel = std::ranges::find(plan.kernels, generate_kernel(step).text,
                                        [](const auto& compiled) { return compiled->source.text; });
  if (gpu < 0 || kernel == plan.kernels.end()) return found;
#if WEFFT_HAVE_CUDA
  const cuda::GpuScope scope(gpu);
  const auto loaded = (*kernel)->load<GpuKernel>(0, gpu);
  const auto ask = [&](int& answer, CUfunction_attribute attribute) {
    cuda::check(cuda::driver().get_attribute(&answer, attribute, loaded->parameters().func), "inspect a kernel");
  };
  ask(found.first, CU_FUNC_ATTRIBUTE_NUM_REGS);
  ask(found.second, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
#endif
  return found;
}

}  // namespace

StepTimes add_steps(PlanArrays& arrays, Direction direction, Row& row, double care) {
  const Blueprint& blueprint = arrays.plan().blueprint;
  const Program& program = arrays.plan().half(direction).programs.front();
  StepTimes times = time_steps(arrays, direction, row.ms, care);
  for (const auto& [chunks, ms] : times.steps) {
    const Step& step = program.steps[chunks.front()];
    const auto [registers, spilled_bytes] = resources_of(arrays.plan(), step);
    row.steps.push_back({step.label, ms, registers, spilled_bytes});
  }
  // The model is of GPUs, or of the machine that a file names.
  if (Access::context(arrays.plan().context).on_gpu() || !blueprint.machine.name.empty())
    row.figures["modelled_ms"] = modelled_ms(blueprint, direction);
  row.figures["sent_bytes"] = static_cast<double>(cost_of(program).sent_bytes);
  return times;
}

Trial::Trial(const Context& context, Plan& plan, const Reference& reference)
    : context_(context), plan_(plan), state_(*Access::state(plan)), reference_(reference), arrays_(plan) {}

void Trial::time_calls(Direction direction, Row& row) {
  row.error = reference_.error_of(arrays_, direction, arrays_.execution(direction));
  std::vector<Arguments> timed = arguments(direction);
  row.ms = time_ms(context_, [&](Stream stream) {
    for (Arguments& rank : timed) rank.stream = stream;
    plan_.execute(direction, timed);
  });
}

// The check is of what the timed replays leave, so the plan must keep its source.
void Trial::time_replays(Direction direction, Row& row) {
  const Work timing = [&](Stream) { row.ms = graph_ms(context_, arrays_.execution(direction)); };
  row.error = reference_.error_of(arrays_, direction, timing);
}

Row Trial::measure(const std::string& name, Direction direction, Launch launch) {
  Row row{.name = name,
          .transport = std::string(name_of(state_.blueprint.choices.transport)),
          .baseline_ms = reference_.baseline_ms(direction),
          .pass_ms = reference_.pass_ms(),
          .tolerance = error_bound(state_.blueprint.problem)};
  const bool is_replayed = launch == Launch::replayed;
  is_replayed ? time_replays(direction, row) : time_calls(direction, row);
  const StepTimes times = add_steps(arrays_, direction, row, is_replayed ? kCareForReplayedSteps : 1);
  const Program& program = state_.half(direction).programs.front();
  if (!program.shares_graph && link_of(program)) add_exchange_figures(program, times, row);
  row.figures["gflops"] = nominal_flops(state_.blueprint.problem) / row.ms / 1e6;
  row.figures["sweeps"] = cost_of(program).sweeps;
  row.figures["workspace_in_L"] =
      static_cast<double>(program.workspace_bytes) / static_cast<double>(program.largest_block_bytes);
  return row;
}

}  // namespace wefft::bench
