// Signals and NCCL exchanges inside the caller's own graph capture.
#include <optional>

#include "tests/runtime/cuda/cuda_tools.hpp"
#include "tests/runtime/mpi/mpi_test.hpp"
#include "tests/runtime/mpi/transports.hpp"

namespace wefft::test {
namespace {

class CaptureAcrossProcesses : public MpiTest {
 protected:
  // The graph holds both directions. Its replays follow each other with no wait, and mix with plain calls.
  static void expect_replays(const Context& context, const PlanOptions& options) {
    const Problem problem = uneven_slabs(ranks());
    const OwnedStream stream = make_stream();
    Plan plan(context, problem, options);
    expect_transport(plan, options.transport);
    Trial forward(context, plan, problem, Direction::forward);
    Trial backward(context, plan, problem, Direction::backward);
    const CallersGraph graph(stream.get(), [&] {
      forward.run(plan, stream.get());
      backward.run(plan, stream.get());
    });
    for (int round = 0; round < 4; ++round) {
      Trial plain(context, plan, problem, Direction::forward, 2 + round);
      forward.reset();
      backward.reset();
      for (int replay = 0; replay <= round; ++replay) {
        plain.run(plan, stream.get());
        if (rank() == replay % ranks()) delay(stream.get());
        graph.launch(stream.get());
      }
      for (const Trial* trial : {&forward, &backward, &plain}) trial->expect_right();
    }
  }
};
WEFFT_TEST_ON(kGpuOnly, CaptureAcrossProcesses);

TEST_P(CaptureAcrossProcesses, ReplaysPeerStores) { expect_replays(world(), options(Transport::peer)); }

TEST_P(CaptureAcrossProcesses, OneRankMayReplayWhileTheOthersCall) {
  const Context context = Context::mpi(MPI_COMM_WORLD, Device::gpu);
  const OwnedStream stream = make_stream();
  Plan plan(context, pencils(), options(Transport::peer));
  Trial trial(context, plan, pencils(), Direction::forward);
  std::optional<CallersGraph> graph;
  if (is_last_rank()) graph.emplace(stream.get(), [&] { trial.run(plan, stream.get()); });
  for (int execution = 0; execution < 3; ++execution) {
    // Long enough for the others to compare their calls.
    if (graph && execution == 2) std::this_thread::sleep_for(std::chrono::milliseconds(800));
    graph ? graph->launch(stream.get()) : trial.run(plan, stream.get());
  }
  context.close();
  trial.expect_right();
}

TEST_P(CaptureAcrossProcesses, ReplaysPeerStoresBesideNccl) {
  if (!has_nccl()) GTEST_SKIP() << "this build has no NCCL";
  for (int chunks : {1, 3}) expect_replays(world(even_nodes(ranks())), in_chunks(Transport::peer_and_nccl, chunks));
}

TEST_P(CaptureAcrossProcesses, IsRefusedByMpiMessages) {
  const OwnedStream stream = make_stream();
  for (Transport transport : {Transport::mpi, Transport::peer_and_mpi}) {
    const Context& context = world(even_nodes(ranks()));
    Plan plan(context, uneven_slabs(ranks()), options(transport));
    Trial trial(context, plan, uneven_slabs(ranks()), Direction::forward);
    EXPECT_TRUE(throws<Unsupported>([&] { CallersGraph(stream.get(), [&] { trial.run(plan, stream.get()); }); },
                                    {"MPI messages", "outside the capture"}));
    trial.run(plan, stream.get());
    trial.expect_right();
  }
}

// NCCL does not let a communicator go while a graph that uses it is alive, so a plain teardown would wait for ever.
TEST_P(CaptureAcrossProcesses, ReplaysAndMayOutliveTheContext) {
  if (!has_nccl()) GTEST_SKIP() << "this build has no NCCL";
  const OwnedStream stream = make_stream();
  std::optional<CallersGraph> graph;
  {
    const Context context = Context::mpi(MPI_COMM_WORLD, Device::gpu);
    Plan plan(context, pencils(), options(Transport::nccl));
    Trial trial(context, plan, pencils(), Direction::forward);
    graph.emplace(stream.get(), [&] { trial.run(plan, stream.get()); });
    for (int replay = 0; replay < 2; ++replay) {
      trial.reset();
      graph->launch(stream.get());
      trial.expect_right();
      expect_right(context, plan, pencils(), 7);
    }
  }
  graph.reset();
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

}  // namespace
}  // namespace wefft::test
