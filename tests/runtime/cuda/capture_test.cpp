// Plans inside the caller's own graph capture.
#include <optional>

#include "tests/runtime/common.hpp"
#include "tests/runtime/cuda/cuda_tools.hpp"

namespace wefft::test {
namespace {

class Capture : public BackendTest {};
WEFFT_TEST_ON(kEachGpuEngine, Capture);

TEST_P(Capture, TakesThePlansFirstExecutions) {
  const Context context = make_context(4);
  const Problem problem = uneven_pencils();
  Plan plan(context, problem, options());
  // The last has unaligned arrays, for which nothing may be allocated during a capture.
  Trial trials[] = {{context, plan, problem, Direction::forward},
                    {context, plan, problem, Direction::backward},
                    {context, plan, problem, Direction::forward, random_source(problem, Direction::forward, 2), 1}};
  const OwnedStream stream = make_stream();
  const CallersGraph graph(stream.get(), [&] {
    for (Trial& trial : trials) trial.run(plan, stream.get());
  });
  EXPECT_TRUE(std::isnan(trials[0].errors().front())) << "the capture has run the transform";

  for (int replay = 0; replay < 3; ++replay) {
    for (Trial& trial : trials) trial.reset();
    graph.launch(stream.get());
    for (const Trial& trial : trials) trial.expect_right();
    // A direct execution on other arrays must not redirect the caller's graph.
    expect_right(context, plan, problem, 7);
  }
}

// Unaligned arrays share the plan's stand-ins, so even the copies around the steps must take turns.
TEST_P(Capture, OrdersExecutionsOnTwoOfItsStreams) {
  const Context context = make_context(4);
  const Problem problem = uneven_pencils();
  Plan plan(context, problem, options());
  Trial first(context, plan, problem, Direction::forward, random_source(problem, Direction::forward, 1), 1);
  Trial second(context, plan, problem, Direction::forward, random_source(problem, Direction::forward, 2), 1);
  const OwnedStream streams[] = {make_stream(), make_stream()};
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  const auto order = [&](int waiter) {
    check_cuda(cudaEventRecord(event, streams[1 - waiter].get()));
    check_cuda(cudaStreamWaitEvent(streams[waiter].get(), event));
  };
  const CallersGraph graph(streams[0].get(), [&] {
    order(1);
    first.run(plan, streams[0].get());
    second.run(plan, streams[1].get());
    order(0);
  });
  check_cuda(cudaEventDestroy(event));
  graph.launch(streams[0].get());
  first.expect_right();
  second.expect_right();
}

TEST_P(Capture, MayFollowExecutionsOnAnotherStream) {
  const Context context = make_context(4);
  Plan plan(context, uneven_pencils(), options());
  Trial direct(context, plan, uneven_pencils(), Direction::forward, 1);
  Trial captured(context, plan, uneven_pencils(), Direction::forward, 2);
  const OwnedStream streams[] = {make_stream(), make_stream()};
  direct.run(plan, streams[0].get());
  const CallersGraph graph(streams[1].get(), [&] { captured.run(plan, streams[1].get()); });
  direct.expect_right();
  graph.launch(streams[1].get());
  captured.expect_right();
}

// Its backward transform is the first to need the workspace, which is too large for a capture to get a copy.
TEST_P(Capture, MayHaveTheCallThatAllocatesTheWorkspace) {
  const Context context = make_context(1);
  const Problem problem{.shape = {16, 16, 16}, .kind = r2c, .batch = 1024};
  Plan plan(context, problem, options());
  Trial trial(context, plan, problem, Direction::backward);
  const OwnedStream stream = make_stream();
  const CallersGraph graph(stream.get(), [&] { trial.run(plan, stream.get()); });
  graph.launch(stream.get());
  trial.expect_right();
}

TEST_P(Capture, RefusesPlanningWithAClearError) {
  const Context context = make_context(4);
  const OwnedStream stream = make_stream();
  check_cuda(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  EXPECT_TRUE(throws<Error>([&] { return Plan(context, uneven_pencils(), options()); }, {"captur"}));
  cudaGraph_t graph = nullptr;
  if (cudaStreamEndCapture(stream.get(), &graph) == cudaSuccess) check_cuda(cudaGraphDestroy(graph));
  cudaGetLastError();

  expect_right(context, uneven_pencils(), options());
}

TEST_P(Capture, TheCallersGraphMayOutliveEverything) {
  const OwnedStream stream = make_stream();
  std::optional<CallersGraph> graph;
  {
    const Context context = make_context(4);
    Plan plan(context, uneven_pencils(), options());
    Trial trial(context, plan, uneven_pencils(), Direction::forward);
    graph.emplace(stream.get(), [&] { trial.run(plan, stream.get()); });
    graph->launch(stream.get());
    trial.expect_right();
  }
  graph.reset();
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

}  // namespace
}  // namespace wefft::test
