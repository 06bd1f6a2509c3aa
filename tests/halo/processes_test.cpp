// Halos between processes, on each transport.
#include <chrono>
#include <thread>

#include "planner/problem/names.hpp"
#include "tests/halo/halo_trial.hpp"
#include "tests/halo/random_halo.hpp"
#include "tests/runtime/mpi/callers_stream.hpp"
#include "tests/runtime/mpi/mpi_test.hpp"
#include "tests/runtime/mpi/transports.hpp"

namespace wefft::test {
namespace {

class HaloProcesses : public MpiTest {
 protected:
  static Problem bricks() { return brick_halo(ranks() % 2 == 0 ? std::vector{2, ranks() / 2} : std::vector{ranks()}); }
};
WEFFT_TEST_ON(kEachDevice, HaloProcesses);

TEST_P(HaloProcesses, EachTransportGivesTheReferencesBits) {
  for (const auto& [machine, transport] : each_transport()) {
    SCOPED_TRACE(name_of(transport));
    Plan plan(world(machine), bricks(), options(transport));
    expect_transport(plan, transport);
    expect_right_halo(world(machine), plan, rank() % 2 * 8);
    for (int seed = 0; seed < (on_gpu() ? 4 : WEFFT_SANITIZE ? 1 : 2); ++seed) {
      Random random(seed + 10 * static_cast<int>(transport));
      Problem problem = random_halo(random, {.shape = Extents(3), .numbers = Numbers::real}, ranks());
      if (!problem.input.blocks.empty()) problem.input.blocks = {problem.input.blocks[rank()]};
      Plan drawn(world(machine), problem, options(transport));
      expect_right_halo(world(machine), drawn);
    }
  }
}

TEST_P(HaloProcesses, StagesCrossEachTransport) {
  Random random(1);
  for (const auto& [machine, transport] : each_transport()) {
    SCOPED_TRACE(name_of(transport));
    Plan halo(world(machine), bricks(), options(transport));
    Plan stages(world(machine), around_round_trip(random, bricks()), options(transport));
    expect_right_halo_stages(world(machine), halo, stages);
  }
}

TEST_P(HaloProcesses, RanksThatDriftApartShareAWorkspaceAndInterleavePlans) {
  for (const auto& [machine, transport] : each_transport()) {
    SCOPED_TRACE(name_of(transport));
    const Context& context = world(machine);
    Problem thin = bricks();
    thin.halo->widths = {1};
    Plan wide(context, bricks(), options(transport));
    Plan sharing(context, thin, {.transport = transport, .workspace = wide.workspace()});
    Plan beside(context, thin, options(transport));
    std::array trials{HaloTrial(context, wide, 1), HaloTrial(context, sharing, 2), HaloTrial(context, beside, 3)};
    const CallersStream stream(context);
    Random random(rank());
    for (int round = 0; round < (on_gpu() ? 12 : 3); ++round) {
      const Direction direction = round % 3 == 1 ? Direction::forward : Direction::backward;
      if (random.one_in(2)) std::this_thread::sleep_for(std::chrono::milliseconds(2));
      if (random.one_in(2)) stream.hold_back();
      wide.start(direction, trials[0].arguments(stream.get()));
      beside.start(direction, trials[2].arguments(stream.get()));
      wide.finish(stream.get());
      sharing.execute(direction, trials[1].arguments(stream.get()));
      beside.finish(stream.get());
      for (HaloTrial& trial : trials) trial.expect(direction);
    }
    for (const HaloTrial& trial : trials) EXPECT_TRUE(trial.is_right());
  }
}

#if WEFFT_HAVE_CUDA
class HaloStreams : public HaloProcesses {};
WEFFT_TEST_ON(kGpuOnly, HaloStreams);

// The others start only once the first rank's own work is over, so that work cannot have waited for the transfer.
TEST_P(HaloStreams, TheCallersWorkDoesNotWaitForTheTransfer) {
  for (const auto& [machine, transport] : each_transport()) {
    if (transport == Transport::peer_and_mpi) continue;  // its start waits for the peers on the host
    SCOPED_TRACE(name_of(transport));
    Plan plan(world(machine), bricks(), options(transport));
    const OwnedStream stream = make_stream();
    for (Direction direction : {Direction::forward, Direction::backward}) {
      HaloTrial trial(world(machine), plan);
      const auto start_and_work = [&] {
        plan.start(direction, trial.arguments(stream.get()));
        trial.clear_cell(
            2, [&](void* cell, std::size_t bytes) { check_cuda(cudaMemsetAsync(cell, 0, bytes, stream.get())); });
      };
      if (rank() == 0) {
        start_and_work();
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
        while (cudaStreamQuery(stream.get()) != cudaSuccess && std::chrono::steady_clock::now() < deadline) continue;
        EXPECT_EQ(cudaStreamQuery(stream.get()), cudaSuccess);
      }
      MPI_Barrier(MPI_COMM_WORLD);
      if (rank() != 0) start_and_work();
      plan.finish(stream.get());
      trial.expect(direction);
      EXPECT_TRUE(trial.is_right());
    }
  }
}

TEST_P(HaloStreams, TheCallersGraphHoldsAllButMpiMessages) {
  for (const auto& [machine, transport] : each_transport()) {
    SCOPED_TRACE(name_of(transport));
    Plan plan(world(machine), bricks(), options(transport));
    HaloTrial trial(world(machine), plan);
    const OwnedStream stream = make_stream();
    const auto capture = [&] {
      return CallersGraph(stream.get(), [&] {
        for (Direction direction : {Direction::backward, Direction::forward}) {
          plan.start(direction, trial.arguments(stream.get()));
          plan.finish(stream.get());
        }
      });
    };
    if (transport == Transport::mpi || transport == Transport::peer_and_mpi) {
      EXPECT_TRUE(throws<Unsupported>(capture, {"MPI messages"}));
    } else {
      const CallersGraph graph = capture();
      for (int replay = 0; replay < 3; ++replay) {
        graph.launch(stream.get());
        for (Direction direction : {Direction::backward, Direction::forward}) trial.expect(direction);
      }
      EXPECT_TRUE(trial.is_right());
    }
    expect_right_halo(world(machine), plan);
  }
}
#endif

}  // namespace
}  // namespace wefft::test
