// Machine files, and what they may change in a machine that was found.
#include "planner/problem/machine_json.hpp"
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

TEST(MachineFiles, CarrySpeedsToAnyNumberOfRanks) {
  const std::string text =
      to_machine_file(six_ranks_as(R"({"name": "a \"rack\"", "ranks_per_node": 2, "ranks_per_gpu": 2,
      "peer_gb_per_s": 31.5, "network_gb_per_s": 12.5, "message_us": 2, "efficiency": {"mpi": 0.5}})"));
  const Machine machine = overridden({.ranks = 8, .driven_as = Ranks::gpu_processes}, parse_machine(text));
  EXPECT_EQ(machine.name, R"(a "rack")");
  EXPECT_EQ(machine.gpus.members(7, 8), (std::vector{6, 7}));
  EXPECT_EQ(machine.gpu.peer_bytes_per_s, 31500000000);
  EXPECT_EQ(machine.gpu.memory_bytes_per_s, Gpu{}.memory_bytes_per_s);
  EXPECT_EQ(machine.speeds.network_bytes_per_s, 12500000000);
  EXPECT_EQ(machine.speeds.message_us, 2);
  EXPECT_EQ(machine.speeds.efficiency.mpi, 0.5);
  EXPECT_EQ(to_machine_file(machine), text);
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
      {R"({"memory_gb_per_s": 0})", "machine.memory_gb_per_s"},
      {R"({"peer_gb_per_s": "300 GB/s"})", "a number"},
      {R"({"launch_us": -1})", "machine.launch_us"},
      {R"({"efficiency": {"nccl": 65}})", "to 1"},
      {R"({"efficiency": {"nvlink": 0.5}})", "staging"},
      {R"({"name": 4})", "machine.name"},
      {R"([4])", "an object"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_TRUE(throws<BadRequest>([&] { six_ranks_as(mistake.first); }, {mistake.second})) << mistake.first;
  }
}

TEST(Cliques, NeedLinksBothWaysWithEveryMember) {
  // The links form a chain 0 - 1 - 2 - 3, and 3 reaches 0 but not the other way.
  const auto is_linked = [](int from, int to) { return std::abs(from - to) == 1 || (from == 3 && to == 0); };
  EXPECT_EQ(label_cliques(4, is_linked), (std::vector{0, 0, 2, 2}));
}

}  // namespace
}  // namespace wefft::test
