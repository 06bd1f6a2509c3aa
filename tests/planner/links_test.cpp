// Which transport joins each pair of ranks.
#include <set>

#include "planner/model/cost.hpp"
#include "planner/problem/machine_json.hpp"
#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

Machine cluster(int ranks, std::string_view json) {
  return overridden({.ranks = ranks, .driven_as = Ranks::gpu_processes}, parse_machine(json));
}

Machine two_nodes_of_four() { return cluster(8, R"({"ranks_per_node": 4})"); }

// The ranks that a program's kernels store into, and those that it sends messages to.
struct Destinations {
  std::set<int> stores;
  std::set<int> messages;

  explicit Destinations(const Program& program) {
    for (const Step& step : program.steps) {
      if (const auto* exchange = std::get_if<ExchangeStep>(&step.work)) {
        for (const Message& send : exchange->sends) messages.insert(send.peer);
        continue;
      }
      for (const Accesses& accesses : accesses_of(step)) {
        for (const Piece* piece : accesses.writes) stores.insert(piece->rank);
      }
    }
  }
};

TEST(Links, OneExchangeStoresWithinANodeAndSendsBetweenNodes) {
  for (Engine engine : {Engine::generated, Engine::cufft}) {
    const Blueprint blueprint =
        make_blueprint({.shape = {64, 64, 64}, .decomposition = slab}, two_nodes_of_four(), using_engine(engine));
    EXPECT_EQ(blueprint.choices.transport, Transport::peer_and_nccl);
    for (Direction direction : kBothWays) {
      const Program program = make_program(blueprint, direction, 5);
      const Destinations destinations(program);
      EXPECT_EQ(destinations.stores, (std::set{4, 5, 6, 7}));
      EXPECT_EQ(destinations.messages, (std::set{0, 1, 2, 3}));
      EXPECT_EQ(cost_of(program).exchanges, 1);
      EXPECT_EQ(cost_of(program).sent_bytes, program.largest_block_bytes / 8 * 7);
    }
  }
}

TEST(Links, AnExchangeWithinNodesNeedsNoMessages) {
  const Blueprint blueprint = make_blueprint({.shape = {64, 64, 64}, .decomposition = {2, 4}}, two_nodes_of_four());
  const Program program = make_program(blueprint, Direction::forward, 1);
  EXPECT_EQ(Destinations(program).stores, (std::set{0, 1, 2, 3}));
  EXPECT_EQ(Destinations(program).messages, (std::set{1, 5}));  // its own is a local copy
  EXPECT_EQ(cost_of(program).sweeps, 3);
}

TEST(Links, ALinkThatIsAskedForCarriesAllButTheRanksOwnBlock) {
  for (Transport link : {Transport::nccl, Transport::mpi}) {
    const Blueprint blueprint =
        make_blueprint({.shape = {64, 64, 64}, .decomposition = slab}, two_nodes_of_four(), {.transport = link});
    const Program program = make_program(blueprint, Direction::forward, 0);
    EXPECT_EQ(link_of(program), link);
    EXPECT_EQ(Destinations(program).stores, std::set{0});
    EXPECT_EQ(Destinations(program).messages, (std::set{1, 2, 3, 4, 5, 6, 7}));
  }
}

TEST(Links, MpiStandsInForNccl) {
  const Machine machine = cluster(4, R"({"ranks_per_node": 2, "nccl": false})");
  EXPECT_EQ(make_blueprint({.shape = {8, 8}}, machine).choices.transport, Transport::peer_and_mpi);
  for (Transport asked : {Transport::nccl, Transport::peer_and_nccl}) {
    EXPECT_TRUE(throws<Unsupported>(
        [&] {
          make_blueprint({.shape = {8, 8}}, machine, {.transport = asked});
        },
        {"nccl", "has none", "mpi"}));
  }
}

TEST(Links, PeerStoresThatCannotWorkSayWhy) {
  const auto plan_on = [](const Machine& machine) {
    make_blueprint({.shape = {8, 8}}, machine, {.transport = Transport::peer});
  };
  EXPECT_TRUE(
      throws<Unsupported>([&] { plan_on(two_nodes_of_four()); }, {"ranks 0 and 4", "different nodes", "peer+nccl"}));
  EXPECT_TRUE(throws<Unsupported>([&] { plan_on(cluster(4, R"({"peer_group_of_rank": [0, 0, 1, 0]})")); },
                                  {"ranks 0 and 2", "peer groups"}));
}

TEST(Links, PeerStoresServeNodesThatNeverTradeData) {
  const Problem rows{.shape = {8, 8, 8}, .kind = {Kind::none, c2c, c2c}, .decomposition = {2, 4}};
  EXPECT_EQ(make_blueprint(rows, two_nodes_of_four()).choices.transport, Transport::peer);
}

// What rank 0 sends out of its node.
Index bytes_between_nodes(const Problem& problem, const Machine& machine) {
  const Program program = make_program(make_blueprint(problem, machine), Direction::forward, 0);
  Index points = 0;
  for (const Step& step : program.steps) {
    const auto* exchange = std::get_if<ExchangeStep>(&step.work);
    for (const Message& send : exchange != nullptr ? exchange->sends : std::vector<Message>{}) {
      if (send.peer != 0) points += volume(send.piece.box);
    }
  }
  return points * program.values[0].element.bytes();
}

TEST(Links, AnAutomaticGridSendsNoMoreBetweenNodesThanAnyOther) {
  for (const auto& [ranks, ranks_per_node] : {std::pair{8, 4}, {512, 8}, {1024, 4}}) {
    const Machine machine = cluster(ranks, fmt::format(R"({{"ranks_per_node": {}}})", ranks_per_node));
    Problem problem{.shape = {256, 256, 256}};
    const Index automatic = bytes_between_nodes(problem, machine);
    for (int side = 1; side <= ranks; side *= 2) {
      problem.decomposition = {side, ranks / side};
      EXPECT_LE(automatic, bytes_between_nodes(problem, machine)) << side << "x" << ranks / side;
    }
  }
}

TEST(NarrowWire, SendsFewerBytesInAsManySweeps) {
  for (Setting setting : {Setting{}, kOverNccl, Setting{Ranks::gpu_processes}, Setting{Ranks::gpu_processes, 4}}) {
    for (const Decomposition& decomposition : {Decomposition{slab}, {2, 4}}) {
      for (Direction direction : kBothWays) {
        Problem problem{.shape = {512, 512, 512}, .kind = r2c, .decomposition = decomposition};
        const auto cost = [&](Wire wire) {
          problem.wire = wire;
          return cost_of(make_program(make_blueprint(problem, setting.machine(8)), direction, 0));
        };
        const Cost full = cost(Wire::full);
        for (const auto& [wire, ratio] : {std::pair{Wire::f32, 2}, {Wire::bf16, 4}, {Wire::scaled16, 4}}) {
          EXPECT_EQ(cost(wire).sweeps, full.sweeps);
          // Ranks that load from their peers have other shares of uneven blocks.
          EXPECT_NEAR(cost(wire).sent_bytes * ratio, full.sent_bytes, 0.01 * full.sent_bytes);
        }
      }
    }
  }
}

TEST(NarrowWire, ThatIsNoNarrowerChangesNothing) {
  const Blueprint blueprint =
      make_blueprint({.shape = {8, 8}, .precision = f32, .wire = Wire::f32}, kOverNccl.machine(2));
  for (const Value& value : make_program(blueprint, Direction::forward, 0).values)
    EXPECT_EQ(value.element.wire, Wire::full);
}

}  // namespace
}  // namespace wefft::test
