// A small plan of one rank adds only kernels to the caller's graph, and its replays still disturb no other execution.
#include <array>
#include <optional>
#include <set>

#include "planner/problem/accuracy.hpp"
#include "runtime/measure/plan_arrays.hpp"
#include "tests/runtime/common.hpp"
#include "tests/runtime/cuda/cuda_tools.hpp"

namespace wefft::test {
namespace {

std::set<cudaGraphNodeType> node_types(const CallersGraph& graph) {
  std::size_t size = 0;
  check_cuda(cudaGraphGetNodes(graph.get(), nullptr, &size));
  std::vector<cudaGraphNode_t> nodes(size);
  check_cuda(cudaGraphGetNodes(graph.get(), nodes.data(), &size));
  std::set<cudaGraphNodeType> types;
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type{};
    check_cuda(cudaGraphNodeGetType(node, &type));
    types.insert(type);
  }
  return types;
}

bool has_only_kernels(const CallersGraph& graph) { return node_types(graph) == std::set{cudaGraphNodeTypeKernel}; }

bool takes_turns(const CallersGraph& graph) {
  const std::set<cudaGraphNodeType> types = node_types(graph);
  return types.contains(cudaGraphNodeTypeWaitEvent) && types.contains(cudaGraphNodeTypeEventRecord);
}

class GpuCaptureCopies : public testing::Test {
 protected:
  void SetUp() override {
    skip_without(Device::gpu);
    if (IsSkipped() || HasFatalFailure()) return;
    context_ = local_context(Device::gpu, 1);
    for (OwnedStream& stream : streams_) stream = make_stream();
  }

  /// Its backward transform needs a workspace, and is long enough for two to overlap if nothing orders them.
  static Problem real_grid() { return {.shape = {48, 40, 36}, .kind = r2c}; }

  const Context& context() const { return context_.value(); }
  cudaStream_t stream(int number = 0) const { return streams_.at(number).get(); }

  CallersGraph graph_of(Plan& plan, Trial& trial) const {
    return {stream(), [&] { trial.run(plan, stream()); }};
  }
  CallersGraph graph_of(const PlanArrays& arrays, Direction direction) const {
    return {stream(), [&] { arrays.execution(direction)(stream()); }};
  }

  void order(int waiter, int signaller) const {
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    check_cuda(cudaEventRecord(event, stream(signaller)));
    check_cuda(cudaStreamWaitEvent(stream(waiter), event));
    check_cuda(cudaEventDestroy(event));
  }

  /// The work that comes next on each stream starts at the same time.
  void hold_all_streams() const {
    check_cuda(cudaDeviceSynchronize());
    delay(stream());
    for (int other = 1; other < count(streams_); ++other) order(other, 0);
  }

 private:
  std::optional<Context> context_;
  std::array<OwnedStream, 3> streams_;
};

TEST_F(GpuCaptureCopies, AddOnlyKernelsAndLeaveThePlansWorkspaceAlone) {
  Plan plan(context(), real_grid());
  const std::size_t bytes = plan.workspace().bytes();
  ASSERT_GT(bytes, 0U);
  std::byte* workspace = detail::Access::state(plan)->workspace->memory.front().get();
  check_cuda(cudaMemset(workspace, 0x5a, bytes));
  for (Direction direction : {Direction::forward, Direction::backward}) {
    Trial trial(context(), plan, real_grid(), direction);
    const CallersGraph graph = graph_of(plan, trial);
    EXPECT_TRUE(has_only_kernels(graph));
    graph.launch(stream());
    trial.expect_right();
  }
  Bytes after(bytes);
  check_cuda(cudaMemcpy(after.data(), workspace, bytes, cudaMemcpyDeviceToHost));
  EXPECT_TRUE(after == Bytes(bytes, std::byte{0x5a}));
}

TEST_F(GpuCaptureCopies, LetTwoGraphsAndADirectCallRunSideBySide) {
  Plan plan(context(), real_grid());
  Trial trials[] = {{context(), plan, real_grid(), Direction::backward, 1},
                    {context(), plan, real_grid(), Direction::backward, 2},
                    {context(), plan, real_grid(), Direction::backward, 3}};
  const CallersGraph graphs[] = {graph_of(plan, trials[0]), graph_of(plan, trials[1])};
  for (int round = 0; round < 5; ++round) {
    for (Trial& trial : trials) trial.reset();
    hold_all_streams();
    graphs[0].launch(stream(0));
    graphs[1].launch(stream(1));
    trials[2].run(plan, stream(2));
    for (const Trial& trial : trials) trial.expect_right();
  }
}

// An array of this size may go through L2 plane by plane, which the kernel's blocks count.
TEST_F(GpuCaptureCopies, HaveCountersOfTheirOwn) {
  const Problem problem{.shape = {128, 128, 128}};
  Plan plan(context(), problem);
  PlanArrays replayed(plan);
  PlanArrays called(plan);
  const CallersGraph graph = graph_of(replayed, Direction::forward);
  EXPECT_TRUE(has_only_kernels(graph));
  const Work run_both = [&](Stream) {
    hold_all_streams();
    for (int round = 0; round < 10; ++round) {
      graph.launch(stream(0));
      called.execution(Direction::forward)(stream(1));
    }
  };
  const Work check_calls = [&](Stream) {
    EXPECT_LE(called.error_of(Direction::forward, run_both), error_bound(problem));
  };
  EXPECT_LE(replayed.error_of(Direction::forward, check_calls), error_bound(problem));
}

TEST_F(GpuCaptureCopies, OrderTheCallsOfOneCapture) {
  Plan plan(context(), real_grid());
  Trial first(context(), plan, real_grid(), Direction::backward, 1);
  Trial second(context(), plan, real_grid(), Direction::backward, 2);
  const CallersGraph graph(stream(0), [&] {
    order(1, 0);
    first.run(plan, stream(0));
    second.run(plan, stream(1));
    order(0, 1);
  });
  EXPECT_TRUE(has_only_kernels(graph));
  std::size_t roots = 0;
  check_cuda(cudaGraphGetRootNodes(graph.get(), nullptr, &roots));
  EXPECT_EQ(roots, 1U);
  graph.launch(stream());
  first.expect_right();
  second.expect_right();
}

TEST_F(GpuCaptureCopies, CanBeMadeAfterOtherCallsInTheSameCapture) {
  Plan with_cufft(context(), real_grid(), {.engine = Engine::cufft});
  Plan plan(context(), real_grid());
  Trial trials[] = {{context(), with_cufft, real_grid(), Direction::forward},
                    {context(), plan, real_grid(), Direction::forward},
                    {context(), plan, real_grid(), Direction::backward}};
  const CallersGraph graph(stream(), [&] {
    trials[0].run(with_cufft, stream());
    trials[1].run(plan, stream());
    trials[2].run(plan, stream());
  });
  graph.launch(stream());
  for (const Trial& trial : trials) trial.expect_right();
}

TEST_F(GpuCaptureCopies, OutliveThePlan) {
  std::optional<Plan> plan(std::in_place, context(), real_grid());
  Trial trial(context(), *plan, real_grid(), Direction::backward);
  const CallersGraph graph = graph_of(*plan, trial);
  plan.reset();
  expect_right(context(), small_slabs());  // its allocations free whatever no graph holds
  graph.launch(stream());
  trial.expect_right();
}

TEST_F(GpuCaptureCopies, AreNotForStandInsCufftOrAGivenWorkspace) {
  const auto expect_turns = [&](Plan& plan, int shift) {
    const Direction direction = Direction::backward;
    Trial trial(context(), plan, real_grid(), direction, random_source(real_grid(), direction, 1), shift);
    const CallersGraph graph = graph_of(plan, trial);
    EXPECT_TRUE(takes_turns(graph));
    graph.launch(stream());
    trial.expect_right();
  };
  Plan plan(context(), real_grid());
  expect_turns(plan, 1);
  Plan with_cufft(context(), real_grid(), {.engine = Engine::cufft});
  expect_turns(with_cufft, 0);
  Plan sharing(context(), real_grid(), {.workspace = plan.workspace()});
  expect_turns(sharing, 0);
}

TEST_F(GpuCaptureCopies, AreBoundedAndServeAgainOnceTheirGraphsAreGone) {
  const Problem problem{.shape = {128, 128, 128}, .kind = r2c};
  Plan plan(context(), problem);
  PlanArrays arrays(plan);
  const auto error_of = [&](const CallersGraph& graph) {
    return arrays.error_of(Direction::backward, [&](Stream on) { graph.launch(on); });
  };
  std::vector graphs{graph_of(arrays, Direction::backward)};
  ASSERT_TRUE(has_only_kernels(graphs.front()));
  while (has_only_kernels(graphs.back()) && graphs.size() < 64) graphs.push_back(graph_of(arrays, Direction::backward));
  ASSERT_TRUE(takes_turns(graphs.back()));
  EXPECT_LE(error_of(graphs.back()), error_bound(problem));

  // CUDA tells of a graph's end from a thread of its own.
  for (int attempt = 0; attempt < 1000 && !has_only_kernels(graphs.back()); ++attempt) {
    graphs.clear();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    graphs.push_back(graph_of(arrays, Direction::backward));
  }
  EXPECT_TRUE(has_only_kernels(graphs.back()));
  EXPECT_LE(error_of(graphs.back()), error_bound(problem));
}

}  // namespace
}  // namespace wefft::test
