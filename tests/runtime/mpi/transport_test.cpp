// Which transport a plan gets, and plans of different transports side by side.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>

#include "planner/problem/choices_json.hpp"
#include "planner/problem/machine_json.hpp"
#include "runtime/plan/state.hpp"
#include "tests/runtime/mpi/callers_nccl.hpp"
#include "tests/runtime/mpi/callers_stream.hpp"
#include "tests/runtime/mpi/mpi_test.hpp"
#include "tests/runtime/mpi/transports.hpp"
#include "tests/support/process.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

class Transports : public MpiTest {
 protected:
  static Problem slabs() { return uneven_slabs(ranks()); }

  static void expect_refusal(const Context& context, const PlanOptions& options,
                             std::initializer_list<std::string_view> phrases) {
    const testing::AssertionResult outcome = throws<Unsupported>([&] { Plan(context, slabs(), options); }, phrases);
    EXPECT_TRUE(outcome);
    expect_same_on_all_ranks(outcome.message());
  }

  // They share one workspace.
  static void expect_right_in_turn(const Context& context, std::vector<PlanOptions> each) {
    std::size_t bytes = 0;
    for (const PlanOptions& own : each) bytes = std::max(bytes, Plan::workspace_bytes_for(context, slabs(), own));
    const Workspace workspace(context, bytes);
    std::vector<Plan> plans;
    for (PlanOptions& own : each) {
      own.workspace = workspace;
      expect_transport(plans.emplace_back(context, slabs(), own), own.transport);
    }
    // Every plan follows every other.
    std::vector<Plan*> turns;
    for (Plan& first : plans) {
      for (Plan& second : plans) turns.insert(turns.end(), {&first, &second});
    }
    Random random(ranks());
    std::vector<Trial> trials;
    for (Plan* plan : turns)
      trials.emplace_back(context, *plan, slabs(), kDirections[random.between(0, 1)], trials.size());
    const CallersStream streams[] = {CallersStream(context), CallersStream(context)};
    for (int turn = 0; turn < count(turns); ++turn) {
      if (rank() == turn / 4 % ranks()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(3));
        streams[turn % 2].hold_back();
      }
      trials[turn].run(*turns[turn], streams[turn % 2].get());
    }
    for (const Trial& trial : trials) trial.expect_right();
  }
};
WEFFT_TEST_ON(kEachDevice, Transports);

TEST_P(Transports, AllRanksFindTheSameMachine) {
  if (rank() == 0) fmt::print("The machine is {}\n", world().machine());
  for (const std::string& asked : {std::string(), even_nodes(ranks()), with_staging(uneven_nodes(ranks()))}) {
    const std::string text = world(asked).machine();
    expect_same_on_all_ranks(text);
    const MachineFile found = parse_machine(text);
    const Groups nodes = parse_machine(asked).nodes.value_or(Groups());
    EXPECT_EQ(found.ranks, ranks());
    EXPECT_EQ(found.nodes.value().members(rank(), ranks()), nodes.members(rank(), ranks())) << text;
    EXPECT_EQ(found.peers.value().members(rank(), ranks()), nodes.members(rank(), ranks())) << text;
    EXPECT_EQ(found.nccl.value_or(false), has_nccl()) << text;
    EXPECT_EQ(Context::mpi(MPI_COMM_WORLD, GetParam().device, {.machine = text}).machine(), text);
  }
  EXPECT_EQ(parse_machine(world(with_staging("")).machine()).gpu_aware_mpi, false);
}

TEST_P(Transports, TheAutomaticOneFollowsTheMachine) {
  expect_transport(Plan(world(), slabs()), Transport::peer);
  expect_transport(Plan(world(even_nodes(ranks())), slabs()), ranks() > 2 ? best_mix() : best_link());
  expect_transport(Plan(world(R"({"ranks_per_peer_group": 1, "nccl": false})"), slabs()), Transport::mpi);
}

TEST_P(Transports, OneThatCannotWorkSaysWhy) {
  const Context& strangers = world(R"({"ranks_per_peer_group": 1, "nccl": false})");
  expect_refusal(world(even_nodes(ranks())), options(Transport::peer), {"ranks 0 and", "different nodes", "peer+"});
  expect_refusal(strangers, options(Transport::peer), {"ranks 0 and 1", "different peer groups", "peer+mpi"});
  expect_refusal(world(), options(Transport::copy), {"copy", "separate processes"});
  for (Transport transport : {Transport::nccl, Transport::peer_and_nccl}) {
    expect_refusal(strangers, options(transport), {"nccl", on_gpu() ? "the machine says" : "on the CPU", "mpi"});
  }
  if (has_nccl() && gpu_count() < ranks()) {
    const ScopedVariable one_host("NCCL_HOSTID", "one");
    expect_refusal(Context::mpi(MPI_COMM_WORLD, Device::gpu), options(Transport::nccl), {"share a GPU"});
  }
  expect_right(strangers, slabs());
}

TEST_P(Transports, ServeRandomProblemsOnRandomMachines) {
  Random random(700 + ranks());
  for (int number = 0; number < 3; ++number) {
    const std::string machine = random_topology(random, ranks());
    const Context context = Context::mpi(MPI_COMM_WORLD, GetParam().device,
                                         {.machine = machine, .nccl = on_gpu() ? callers_nccl() : nullptr});
    const Problem problem = random_problem(random, ranks(), 6'000);
    const std::string choices = to_json(random_choices(random, problem, detail::Access::state(context)->machine));
    SCOPED_TRACE(fmt::format("{} {}", machine, choices));
    expect_right(context, problem, {.choices = choices});
  }
}

TEST_P(Transports, ShareAWorkspaceWhileOneRankIsSlow) {
  expect_right_in_turn(world(), {options(Transport::peer), options(Transport::mpi), in_chunks(best_link(), 3)});
  expect_right_in_turn(world(even_nodes(ranks())),
                       {in_chunks(best_mix(), 3), options(Transport::peer_and_mpi), options(best_link())});
}

TEST_P(Transports, ABorrowedWorkspaceTakesALink) {
  const std::size_t bytes = Plan::workspace_bytes_for(world(), slabs());
  GuardedArray memory(world(), {bytes});
  const Workspace borrowed(world(), {memory.data()}, bytes);
  expect_refusal(world(), {.transport = Transport::peer, .workspace = borrowed}, {"peer", "workspace is borrowed"});
  Plan plan(world(), slabs(), {.workspace = borrowed});
  expect_transport(plan, best_link());
  expect_right(world(), plan, slabs());
  EXPECT_TRUE(memory.guards_are_intact());
}

// One rank has dropped the plan before the next has even looked at its result.
TEST_P(Transports, RanksDropPlansAtDifferentTimes) {
  for (Transport transport : {Transport::peer, best_mix()}) {
    const Context& context = transport == Transport::peer ? world() : world(even_nodes(ranks()));
    std::optional<Plan> plan(std::in_place, context, slabs(), options(transport));
    Trial trial(context, *plan, slabs(), Direction::forward);
    trial.run(*plan);
    if (rank() == 0) plan.reset();
    MPI_Barrier(MPI_COMM_WORLD);
    trial.expect_right();
    if (!is_last_rank()) plan.reset();

    Plan next(context, slabs(), options(transport));
    expect_right(context, next, slabs());
    plan.reset();
    expect_right(context, next, slabs(), 2);
  }
}

class CallersNccl : public MpiTest {
 protected:
  void SetUp() override {
    if (!has_nccl()) GTEST_SKIP() << "this build has no NCCL";
    MpiTest::SetUp();
  }
};
WEFFT_TEST_ON(kGpuOnly, CallersNccl);

TEST_P(CallersNccl, IsUsedAndLeftOpen) {
  const ContextOptions given{.nccl = callers_nccl()};
  // NCCL refuses so short an address unread, and can then make no new communicator.
  const ScopedVariable no_new_ones("NCCL_COMM_ID", "?");
  EXPECT_TRUE(
      throws<Unsupported>([] { Plan(Context::mpi(MPI_COMM_WORLD, Device::gpu), pencils(), options(Transport::nccl)); },
                          {"NCCL cannot start"}));
  for (int number = 0; number < 2; ++number) {
    const Context context = Context::mpi(MPI_COMM_WORLD, Device::gpu, given);
    Plan plan(context, pencils(), options(Transport::nccl));
    expect_transport(plan, Transport::nccl);
    expect_right(context, plan, pencils());
  }
}

TEST_P(CallersNccl, IsRefusedIfItsRanksAreOthers) {
  const ContextOptions given{.nccl = callers_nccl()};
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, /*key=*/-rank(), &reversed);
  for (MPI_Comm comm : {reversed, MPI_COMM_SELF}) {
    EXPECT_TRUE(throws<BadRequest>([&] { Context::mpi(comm, Device::gpu, given); }, {"NCCL communicator", "matches"}));
  }
  MPI_Comm_free(&reversed);
}

}  // namespace
}  // namespace wefft::test
