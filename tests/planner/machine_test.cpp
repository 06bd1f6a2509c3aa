// Machine files, and what they may change in a machine that was found.
#include "planner/machine_json.hpp"
#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

Machine six_ranks_as(std::string_view json, Machine found = {.ranks = 6, .driven_as = Ranks::gpu_processes}) {
  return overridden(std::move(found), parse_machine(json));
}

TEST(MachineFiles, ComeBackAsTheyWereWritten) {
  for (
      const char* json : {
          R"({"version":1,"ranks":6,"arch":"sm_90","ranks_per_node":4,"ranks_per_peer_group":2,"nccl":true,"gpu_aware_mpi":false})",
          R"({"version":1,"ranks":6,"arch":"sm_90","node_of_rank":[0,1,0,1,2,0],"peer_group_of_rank":[0,1,0,2,3,4],"nccl":false,"gpu_aware_mpi":true})",
      }) {
    EXPECT_EQ(to_json(six_ranks_as(json)), json);
  }
}

TEST(MachineFiles, KeepPeersWithinNodes) {
  const Machine found{.ranks = 6, .peers = Groups::of_size(3)};
  const Machine machine = six_ranks_as(R"({"ranks_per_node": 2})", found);
  EXPECT_EQ(machine.peers.members(1, 6), (std::vector{0, 1}));
  EXPECT_EQ(machine.peers.members(2, 6), std::vector{2});
  EXPECT_EQ(machine.nodes.members(2, 6), (std::vector{2, 3}));
}

TEST(MachineFiles, CannotGrantWhatWasNotFound) {
  const Machine found{
      .ranks = 6, .peers = Groups::of_size(3), .why_no_nccl = "it is missing", .why_no_peers = "no IPC"};
  EXPECT_TRUE(
      throws<Unsupported>([&] { six_ranks_as(R"({"ranks_per_peer_group": 2})", found); }, {"2 and 3", "no IPC"}));
  EXPECT_TRUE(throws<Unsupported>([&] { six_ranks_as(R"({"nccl": true})", found); }, {"it is missing"}));
  EXPECT_TRUE(throws<Unsupported>([] { six_ranks_as(R"({"ranks_per_node": 2, "ranks_per_peer_group": 3})"); },
                                  {"different nodes"}));
}

TEST(MachineFiles, NameTheirMistakes) {
  const std::pair<const char*, const char*> mistakes[] = {
      {R"({"nodes": 2})", "ranks_per_node"},
      {R"({"ranks_per_node": "4"})", "machine.ranks_per_node"},
      {R"({"ranks_per_node": 0})", "at least 1"},
      {R"({"node_of_rank": [0, -1, 0, 0, 0, 0]})", "machine.node_of_rank[1]"},
      {R"({"node_of_rank": []})", "for each rank"},
      {R"({"node_of_rank": [0, 1]})", "2 ranks"},
      {R"({"node_of_rank": [0, 1], "ranks": 6})", "agree"},
      {R"({"node_of_rank": [0, 0, 0, 1, 1, 1], "ranks_per_node": 3})", "second time"},
      {R"({"arch": 90})", "sm_90"},
      {R"({"arch": "sm_80"})", "sm_80"},
      {R"({"version": 2, "later": true})", "machine.version"},
      {R"([4])", "an object"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_TRUE(throws<BadRequest>([&] { six_ranks_as(mistake.first); }, {mistake.second})) << mistake.first;
  }
}

TEST(Cliques, NeedLinksBothWaysWithEveryMember) {
  // A chain 0 - 1 - 2 - 3, and 3 reaches 0 but not the other way.
  const auto is_linked = [](int from, int to) { return std::abs(from - to) == 1 || (from == 3 && to == 0); };
  EXPECT_EQ(label_cliques(4, is_linked), (std::vector{0, 0, 2, 2}));
}

}  // namespace
}  // namespace wefft::test
