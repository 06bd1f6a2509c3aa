// NCCL exchanges inside the caller's own graph capture.
#include <optional>

#include "tests/runtime/cuda/cuda_tools.hpp"
#include "tests/runtime/mpi/mpi_test.hpp"

namespace wefft::test {
namespace {

class CaptureAcrossProcesses : public MpiTest {};
constexpr Backend kGpuOnly[] = {{Device::gpu}};
WEFFT_TEST_ON(kGpuOnly, CaptureAcrossProcesses);

// NCCL does not let a communicator go while a graph that uses it is alive, so a plain teardown would wait for ever.
TEST_P(CaptureAcrossProcesses, ReplaysAndMayOutliveTheContext) {
  const OwnedStream stream = make_stream();
  std::optional<CallersGraph> graph;
  {
    const Context context = Context::mpi(MPI_COMM_WORLD, Device::gpu);
    Plan plan(context, pencils());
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
