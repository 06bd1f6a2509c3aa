// Problem and machine files of the first release, with every key. Later ones must read them, so their text is fixed.
#include "planner/problem/machine_json.hpp"
#include "planner/problem/problem_json.hpp"
#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

void expect_problem(std::string_view text, const Problem& expected) {
  EXPECT_EQ(to_json(parse_problem(text, "it")), to_json(expected));
}

TEST(StoredProblems, KeepTheirTransformAndStorage) {
  expect_problem(
      R"({"shape": [8, 6], "kind": ["dct2", "r2c"], "precision": "f32", "batch": 3, "norm": "ortho",
          "decomposition": [2, 1], "output_distribution": "input", "whole_axis": 1, "in_place": true,
          "overwrite_source": true, "wire": "bf16", "numbers": "real", "pad": [1, 1.5], "pad_in": "real_space",
          "input": {"order": "fortran", "ghosts": [1, 2], "interleaved": true},
          "output": {"order": [1, 0],
                     "blocks": [{"box": {"lower": [0, 1], "extent": [8, 4]}, "strides": [1, 9], "batch_stride": 99}]}})",
      {.shape = {8, 6},
       .kind = {Kind::dct2, r2c},
       .precision = f32,
       .batch = 3,
       .norm = Norm::ortho,
       .decomposition = {2, 1},
       .output_distribution = OutputDistribution::input,
       .whole_axis = 1,
       .in_place = true,
       .overwrite_source = true,
       .wire = Wire::bf16,
       .input = {.order = fortran_order, .interleaved = true, .ghosts = {1, 2}},
       .output = {.blocks = {{{{0, 1}, {8, 4}}, {1, 9}, 99}}, .order = {1, 0}},
       .numbers = Numbers::real,
       .pad = {1, 1.5},
       .pad_in = PadIn::real_space});
  expect_problem(R"({"shape": "8x6", "decomposition": "slab", "padded_shape": [12, 9], "nyquist": "split"})",
                 {.shape = {8, 6}, .decomposition = slab, .padded_shape = {12, 9}, .nyquist = Nyquist::split});
}

TEST(StoredProblems, KeepTheirSpheresAndHalos) {
  expect_problem(R"({"sphere": {"lattice": [[4, 0, 0], [0, 5, 0], [1, 0, 6]], "cutoff": 7, "k_point": [0, 0.5, 0]}})",
                 {.sphere = Sphere{{}, {{{4, 0, 0}, {0, 5, 0}, {1, 0, 6}}}, 7, {0, 0.5, 0}}});
  expect_problem(R"({"sphere": {"wave_vectors": [[[0, 0, 1]], [[1, -1, 0]]]}})",
                 {.sphere = Sphere{.wave_vectors = {{WaveVector{0, 0, 1}}, {WaveVector{1, -1, 0}}}}});
  expect_problem(R"({"element_bytes": 2, "halo": {"periodic": [true, false], "corners": false, "widths": [1, 2]}})",
                 {.element_bytes = 2, .halo = Halo{{true, false}, false, {1, 2}}});
}

TEST(StoredProblems, KeepTheirPipelines) {
  const std::vector<Port> ports{{"p"},
                                {.name = "n", .type = PortType::integer, .value = 4},
                                {"t", Role::table, PortType::complex, 2, 1},
                                {.name = "s", .type = PortType::structure, .type_name = "S", .bytes = 8}};
  expect_problem(
      R"({"pipeline": ["forward", {"name": "f", "body": "g();", "declarations": "void g() {}", "inputs": 2,
          "outputs": 3, "space": "spectral", "line_axis": 1,
          "ports": ["p", {"name": "n", "type": "integer", "value": 4},
                    {"name": "t", "role": "table", "type": "complex", "count": 2, "axis": 1},
                    {"name": "s", "type": "structure", "type_name": "S", "bytes": 8}]}, "backward"]})",
      {.pipeline = {Direction::forward, Operator{"f", "g();", "void g() {}", 2, 3, ports, Space::spectral, 1},
                    Direction::backward}});
}

TEST(StoredMachines, OfVersion1KeepEveryFigure) {
  const Machine machine = overridden({.ranks = 8, .driven_as = Ranks::gpu_processes}, parse_machine(R"({
    "version": 1, "name": "rack", "ranks": 8, "arch": "sm_90", "ranks_per_node": 4, "ranks_per_peer_group": 2,
    "ranks_per_gpu": 2, "nccl": false, "gpu_aware_mpi": false, "memory_gb_per_s": 1, "peer_gb_per_s": 2,
    "host_gb_per_s": 3, "network_gb_per_s": 4, "launch_us": 6, "message_us": 7, "node_latency_us": 8,
    "network_latency_us": 9,
    "efficiency": {"memory": 0.1, "peer": 0.2, "nccl": 0.3, "mpi": 0.4, "network": 0.5, "staging": 0.7}})"));
  const auto& [network, launch, message, node_latency, network_latency, shares] = machine.speeds;
  const Gpu& gpu = machine.gpu;
  EXPECT_EQ(machine.name, "rack");
  EXPECT_EQ(machine.nodes.members(5, 8), (std::vector{4, 5, 6, 7}));
  EXPECT_EQ(machine.peers.members(5, 8), (std::vector{4, 5}));
  EXPECT_EQ(machine.gpus.members(7, 8), (std::vector{6, 7}));
  EXPECT_EQ((Extents{gpu.memory_bytes_per_s, gpu.peer_bytes_per_s, gpu.host_bytes_per_s, network}),
            (Extents{kGigabyte, 2 * kGigabyte, 3 * kGigabyte, 4 * kGigabyte}));
  EXPECT_EQ((std::vector{launch, message, node_latency, network_latency}), (std::vector<double>{6, 7, 8, 9}));
  EXPECT_EQ((std::vector{shares.memory, shares.peer, shares.nccl, shares.mpi, shares.network, shares.staging}),
            (std::vector{0.1, 0.2, 0.3, 0.4, 0.5, 0.7}));
}

}  // namespace
}  // namespace wefft::test
