// Long runs in which the ranks drift apart, and the host never waits for the device.
#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cstring>
#include <iostream>
#include <thread>

#include "planner/problem/choices_json.hpp"
#include "planner/problem/names.hpp"
#include "runtime/plan/state.hpp"
#include "tests/runtime/mpi/callers_stream.hpp"
#include "tests/runtime/mpi/mpi_test.hpp"
#include "tests/runtime/mpi/transports.hpp"
#include "tests/support/random.hpp"

namespace wefft::test {
namespace {

class Stress : public MpiTest {
 protected:
  static constexpr int kInputs = 32;

  // Each execution reads another input than the one before, and has a target of its own.
  // The results must have the bits of those of `model`, which is by default the plan itself.
  static void expect_all_right(const Context& context, Plan& plan, const Problem& problem, int executions,
                               Plan* model = nullptr) {
    std::vector<Trial> inputs;
    std::vector<Bytes> sources;
    std::vector<Bytes> expected;
    for (int input = 0; input < kInputs; ++input) {
      Trial& trial = inputs.emplace_back(context, plan, problem, kDirections[input % 2], input);
      sources.push_back(trial.source().contents().front());
      trial.run(model != nullptr ? *model : plan);
      trial.expect_right();
      expected.push_back(trial.target().contents().front());
    }
    const std::size_t slice = round_up(std::max(expected[0].size(), expected[1].size()), kBufferAlignment);
    GuardedArray targets(context, {slice * executions});
    const CallersStream stream(context);

    Random common(1);
    Random own(100 + rank());
    std::vector<int> input_of(executions);
    Bytes initial(problem.in_place ? slice * executions : 0);
    for (int execution = 0, input = 0; execution < executions; ++execution) {
      input = input_of[execution] = (input + common.between(1, kInputs - 1)) % kInputs;
      if (problem.in_place) std::ranges::copy(sources[input], &initial[slice * execution]);
    }
    if (problem.in_place)
      detail::Access::state(context)->backend->copy(0, targets.data(), initial.data(), initial.size());
    for (int execution = 0; execution < executions; ++execution) {
      const int input = input_of[execution];
      // The rare long sleeps let the other ranks queue many executions ahead.
      if (own.one_in(8)) std::this_thread::sleep_for(std::chrono::microseconds(own.between(1, 400)));
      if (own.one_in(1000)) std::this_thread::sleep_for(std::chrono::milliseconds(own.between(5, 30)));
      if (own.one_in(32)) stream.hold_back();
      std::byte* target = static_cast<std::byte*>(targets.data()) + slice * execution;
      const void* source = problem.in_place ? target : inputs[input].source().data();
      plan.execute(kDirections[input % 2], std::array{Arguments{source, target, stream.get()}});
      // Processes that share a GPU take minutes, which must not look like a hang.
      if (rank() == 0 && (execution + 1) % 2000 == 0)
        std::cout << execution + 1 << " executions are queued" << std::endl;
    }
    stream.wait();

    const Bytes results = std::move(targets.contents().front());
    std::vector<int> wrong;
    for (int execution = 0; execution < executions; ++execution) {
      const Bytes& right = expected[input_of[execution]];
      if (std::memcmp(&results[slice * execution], right.data(), right.size()) != 0) wrong.push_back(execution);
    }
    EXPECT_EQ(wrong.size(), 0U) << "of " << executions << " executions, namely " << testing::PrintToString(wrong);
    EXPECT_TRUE(targets.guards_are_intact());
  }

  static void expect_mix_right(Transport transport, int chunks, int executions) {
    const Context& context = world(even_nodes(ranks()));
    Plan plan(context, uneven_slabs(ranks()), in_chunks(transport, chunks));
    expect_transport(plan, transport);
    EXPECT_EQ(traffic_of(plan).has_chunks, chunks > 1);
    expect_all_right(context, plan, uneven_slabs(ranks()), executions);
  }

  static void expect_ring_right(const Context& context, Transport transport, int executions) {
    const Problem problem{.shape = {8, 8, 16}, .decomposition = slab, .in_place = true};
    Plan plan(context, problem, {.transport = transport, .choices = R"({"ring": 2, "chunks": 2})"});
    Choices choices = parse_choices(plan.choices());
    choices.ring = choices.chunks = 1;
    Plan whole(context, problem, {.choices = to_json(choices)});
    EXPECT_LT(plan.workspace().bytes(), whole.workspace().bytes());
    expect_all_right(context, plan, problem, executions, &whole);
  }

  static int peer_executions() { return on_gpu() ? 10'000 : 1'000; }
};
WEFFT_TEST_ON(kEachDevice, Stress);

TEST_P(Stress, PeerStores) {
  const Problem problem{.shape = {8, 8, 8}, .decomposition = pencil};
  Plan plan(world(), problem);
  expect_transport(plan, Transport::peer);
  EXPECT_TRUE(traffic_of(plan).stores_to_peers);
  expect_all_right(world(), plan, problem, peer_executions());
}

TEST_P(Stress, PeerLoads) {
  const Problem problem{.shape = {8, 8, 8}, .kind = r2c, .decomposition = pencil};
  Plan plan(world(), problem);
  expect_transport(plan, Transport::peer);
  EXPECT_TRUE(traffic_of(plan).loads_from_peers);
  expect_all_right(world(), plan, problem, peer_executions());
}

TEST_P(Stress, RingsOfPeerStores) { expect_ring_right(world(), Transport::peer, peer_executions()); }

TEST_P(Stress, RingsOfMessages) {
  for (Transport transport : {Transport::mpi, Transport::peer_and_mpi, Transport::nccl, Transport::peer_and_nccl}) {
    if (sends_over_mpi(transport) || has_nccl()) expect_ring_right(world(even_nodes(ranks())), transport, 50);
  }
}

TEST_P(Stress, PeerStoresBesideNcclInChunks) {
  if (!has_nccl()) GTEST_SKIP() << "NCCL needs a GPU, and a build that has it";
  expect_mix_right(Transport::peer_and_nccl, 3, 300);
}

TEST_P(Stress, PeerStoresBesideMpi) {
  for (int chunks : {1, 3}) expect_mix_right(Transport::peer_and_mpi, chunks, on_gpu() ? 300 : 100);
}

class NoFalseAlarm : public MpiTest {
 protected:
  static constexpr std::chrono::milliseconds kTimeout{600};

  // Planning may take longer, so only what follows it is under the short time-out.
  static void hurry() {
    world().synchronize();
    MPI_Barrier(MPI_COMM_WORLD);
    watchdog().set_timeout(kTimeout);
  }

  void TearDown() override {
    if (!IsSkipped()) watchdog().set_timeout(ContextOptions().timeout);
  }

  static std::vector<Plan> plans_of_each_transport() {
    std::vector<Plan> plans;
    for (Transport transport : {Transport::peer, Transport::mpi, Transport::nccl}) {
      if (transport == Transport::nccl && !has_nccl()) continue;
      expect_right(world(), plans.emplace_back(world(), pencils(), options(transport)), pencils());
    }
    return plans;
  }

 private:
  static wefft::Watchdog& watchdog() { return detail::Access::state(world())->team.watchdog(); }
};
WEFFT_TEST_ON(kEachDevice, NoFalseAlarm);

// At almost every look of the watchdog's, the other ranks wait in the same step.
TEST_P(NoFalseAlarm, InALongRunThatKeepsMoving) {
  std::vector<Plan> plans = plans_of_each_transport();
  const CallersStream stream(world());
  hurry();
  for (Plan& plan : plans) {
    Trial trial(world(), plan, pencils(), Direction::forward);
    for (int execution = 0; execution < 16; ++execution) {
      if (is_last_rank()) std::this_thread::sleep_for(kTimeout / 8);
      trial.run(plan, stream.get());
    }
    stream.wait();
    EXPECT_NO_THROW(world().check());
    trial.expect_right();
  }
}

TEST_P(NoFalseAlarm, WhileTheContextIsIdle) {
  std::vector<Plan> plans = plans_of_each_transport();
  hurry();
  std::this_thread::sleep_for(kTimeout * 1.5);
  EXPECT_NO_THROW(world().check());
  for (Plan& plan : plans) expect_right(world(), plan, pencils());
}

}  // namespace
}  // namespace wefft::test
