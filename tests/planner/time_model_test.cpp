// The cost model: its arithmetic on round numbers, and that it sees what a tuner varies.
#include "planner/model/time_model.hpp"

#include "cli/inspect/scaling.hpp"
#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

constexpr double kCubeBytes = 256.0 * 256 * 256 * 16;
const Problem kSlabs{.shape = {256, 256, 256}, .decomposition = slab};

// Without latencies or losses, a gigabyte takes 1 ms in memory, 10 to a peer, 50 to the host and 100 to another node.
Machine ideal(int ranks, int ranks_per_node = kMostRanks) {
  Machine machine = Setting{Ranks::gpu_processes, ranks_per_node}.machine(ranks);
  machine.gpu.memory_bytes_per_s = 1000 * kGigabyte;
  machine.gpu.peer_bytes_per_s = 100 * kGigabyte;
  machine.gpu.host_bytes_per_s = 20 * kGigabyte;
  machine.speeds = {10 * kGigabyte, 0, 0, 0, 0, {1, 1, 1, 1, 1, 1}};
  return machine;
}

double ms_of(const Problem& problem, const Machine& machine, const Choices& choices = {}) {
  return modelled_ms(make_blueprint(problem, machine, choices), Direction::forward);
}

// It looks at the first step that has `word` in its label.
double step_ms(const Problem& problem, const Machine& machine, const Choices& choices, std::string_view word) {
  const Blueprint blueprint = make_blueprint(problem, machine, choices);
  const Program program = make_program(blueprint, Direction::forward, 0);
  const std::vector<ModelledSpan> spans = modelled_steps(blueprint, program);
  for (int step = 0; step < count(spans); ++step) {
    if (program.steps[step].label.find(word) != std::string::npos) return spans[step].end_ms - spans[step].start_ms;
  }
  ADD_FAILURE() << "no step is a " << word;
  return 0;
}

TEST(TimeModel, AStoreIntoPeersTakesTheSlowerOfMemoryAndLink) {
  const double gigabytes = kCubeBytes / 4 / 1e9;
  Machine machine = ideal(4);
  EXPECT_NEAR(step_ms(kSlabs, machine, using_engine(Engine::cufft), "redistribute"), 0.75 * gigabytes * 10, 1e-9);
  machine.gpu.peer_bytes_per_s = 10000 * kGigabyte;
  EXPECT_NEAR(step_ms(kSlabs, machine, using_engine(Engine::cufft), "redistribute"), 2 * gigabytes, 1e-9);
}

TEST(TimeModel, MessagesTakeThePathOfTheirPair) {
  const double message = kCubeBytes / 16 / 1e9;
  const auto exchange_ms = [](const Machine& machine, Transport transport) {
    return step_ms(kSlabs, machine, {.transport = transport, .chunks = 1}, "exchange");
  };
  Machine machine = ideal(4);
  machine.speeds.efficiency.nccl = 0.5;
  EXPECT_NEAR(exchange_ms(machine, Transport::mpi), 3 * message * 10, 1e-9);
  EXPECT_NEAR(exchange_ms(machine, Transport::nccl), 3 * message * 20, 1e-9);
  machine.peers = Groups::of_size(1);
  EXPECT_NEAR(exchange_ms(machine, Transport::mpi), 3 * message * 50, 1e-9);

  machine = ideal(4, 2);
  EXPECT_NEAR(exchange_ms(machine, Transport::peer_and_mpi), 2 * message * 100, 1e-9);
  machine.gpu_aware_mpi = false;
  EXPECT_NEAR(exchange_ms(machine, Transport::peer_and_mpi), 2 * message * (50 + 100 + 50), 1e-9);
}

TEST(TimeModel, RanksOnOneGpuShareItsMemoryAndCrossNoLink) {
  Machine shared = ideal(8);
  shared.gpus = {};
  // The first rank's slab is twice as thick as the others'.
  for (const Extents& shape : {Extents{256, 256, 256}, {9, 1024, 1024}}) {
    const Problem problem{.shape = shape, .decomposition = slab};
    const double gigabytes = static_cast<double>(product(shape)) * 16 / 1e9;
    EXPECT_NEAR(step_ms(problem, shared, using_engine(Engine::cufft), "redistribute"), 2 * gigabytes, 1e-9);
  }
}

TEST(TimeModel, TheLargestBlockSetsThePace) {
  const auto first_step_ms = [](Index planes) {
    return step_ms({.shape = {planes, 1024, 1024}, .decomposition = slab}, ideal(8), using_engine(Engine::cufft),
                   "fft");
  };
  EXPECT_DOUBLE_EQ(first_step_ms(9), first_step_ms(16));
  EXPECT_DOUBLE_EQ(first_step_ms(9), 2 * first_step_ms(8));
}

TEST(TimeModel, TheQueuesOverlapAndShareTheMemory) {
  const ModelledTask kernel{{.memory_bytes = 4e9}};
  ModelledTask exchange{{.peer_bytes = 1e9}, true};
  EXPECT_NEAR(end_ms(modelled_spans(ideal(2), {kernel, exchange})), 10, 1e-9);
  exchange.demand.memory_bytes = 10e9;
  EXPECT_NEAR(end_ms(modelled_spans(ideal(2), {kernel, exchange})), 14, 1e-9);
  exchange.after = {0};
  EXPECT_NEAR(modelled_spans(ideal(2), {kernel, exchange})[1].start_ms, 4, 1e-9);
}

TEST(TimeModel, ChunksHideWorkUntilLatencyWins) {
  const Machine machine = kOverNccl.machine(4);
  const Problem large{.shape = {1024, 1024, 1024}, .decomposition = slab};
  EXPECT_LT(ms_of(large, machine, {.chunks = 8}), ms_of(large, machine, {.chunks = 1}));
  const Problem small{.shape = {64, 64, 64}, .decomposition = slab};
  EXPECT_GT(ms_of(small, machine, {.chunks = 8}), ms_of(small, machine, {.chunks = 1}));
}

TEST(TimeModel, SeesEnginesTilesOrdersPlanesAndWires) {
  const Machine machine = ideal(1);
  const auto whole_axes = [](Choices choices) {
    choices.factors = kWholeAxes.factors;
    return choices;
  };
  const double apart = ms_of(kSlabs, machine, whole_axes({.plane_lead = 0}));
  EXPECT_NEAR(apart, 3 * 2 * kCubeBytes / 1e9, 0.15 * apart);
  EXPECT_LT(ms_of(kSlabs, machine, kWholeAxes), apart);
  EXPECT_LT(ms_of(kSlabs, machine, {.plane_lead = 0}), 0.85 * apart);
  EXPECT_GT(ms_of(kSlabs, machine, {.plane_lead = 200}), apart);
  EXPECT_GT(ms_of(kSlabs, machine, whole_axes({.plane_lead = 0, .tiles = {{"forward.0", {{16, 16}, 16, 1}}}})),
            1.5 * apart);
  EXPECT_GT(ms_of(kSlabs, machine, using_engine(Engine::cufft)), apart);
  EXPECT_GT(ms_of({.shape = {256, 256, 257}}, machine, using_engine(Engine::cufft)), 2 * apart);

  Machine fast_links = ideal(4);
  fast_links.gpu.peer_bytes_per_s = 10000 * kGigabyte;
  Choices turned{.orders = make_blueprint(kSlabs, fast_links).choices.orders};
  turned.orders.back() = {0, 3, 2, 1};
  EXPECT_GT(ms_of(kSlabs, fast_links, turned), ms_of(kSlabs, fast_links));

  Problem narrow = kSlabs;
  narrow.wire = Wire::f32;
  EXPECT_DOUBLE_EQ(2 * step_ms(narrow, ideal(4, 1), {.chunks = 1}, "exchange"),
                   step_ms(kSlabs, ideal(4, 1), {.chunks = 1}, "exchange"));
}

TEST(TimeModel, KeepsEveryStepAfterThoseThatItWaitsFor) {
  for (const Setting& setting : {Setting{}, kOverNccl, Setting{Ranks::gpu_processes, 4}, Setting{Ranks::local, 2}}) {
    // Some ranks have nothing.
    const Problem problem{.shape = {2, 17, 30}, .kind = r2c, .decomposition = {3, 2}};
    const Blueprint blueprint = make_blueprint(problem, setting.machine(6), {.chunks = 3});
    for (Direction direction : kBothWays) {
      for (const Program& program : all_programs(blueprint, direction)) {
        const std::vector<ModelledSpan> spans = modelled_steps(blueprint, program);
        ASSERT_EQ(spans.size(), program.steps.size());
        for (int step = 0; step < count(spans); ++step) {
          EXPECT_GE(spans[step].end_ms, spans[step].start_ms);
          for (const Dependency& after : program.steps[step].after) {
            EXPECT_GE(spans[step].start_ms, spans[after.step].end_ms);
          }
        }
      }
    }
  }
}

TEST(Scaling, KeepsTheProblemOrThePointsOnEachGpu) {
  const MachineFile file = parse_machine(R"({"ranks_per_node": 4})");
  const Blueprint blueprint = make_blueprint({.shape = {128, 128, 128}}, overridden({.ranks = 2}, file));
  const Scaling scaling = modelled_scaling(blueprint, file, {}, Direction::forward);
  ASSERT_EQ(scaling.strong.size(), 13);
  for (int row = 0; row < 13; ++row) {
    const ScalingRow& strong = scaling.strong[row];
    EXPECT_EQ(strong.gpus, 1 << row);
    EXPECT_EQ(strong.shape, blueprint.problem.shape);
    EXPECT_EQ(strong.transport == Transport::peer, strong.gpus <= 4);
    EXPECT_NEAR(strong.efficiency, scaling.strong[0].ms / strong.ms / strong.gpus, 1e-12);
    EXPECT_EQ(product(scaling.weak[row].shape), product(strong.shape) / 2 * strong.gpus);
  }
  EXPECT_DOUBLE_EQ(scaling.strong[1].ms, modelled_ms(blueprint, Direction::forward));
}

TEST(Scaling, CountsWholeNodesAndSaysWhereThereIsNoPlan) {
  const MachineFile file = parse_machine(R"({"ranks_per_node": 6, "ranks_per_gpu": 2})");
  const Blueprint blueprint = make_blueprint({.shape = {8, 8}}, overridden({.ranks = 6}, file));
  const Scaling scaling = modelled_scaling(blueprint, file, {.transport = Transport::peer}, Direction::backward);
  EXPECT_EQ(scaling.strong[2].gpus, 3);
  EXPECT_EQ(scaling.strong[2].obstacle, "");
  EXPECT_NE(scaling.strong[3].obstacle.find("different nodes"), std::string::npos);
  EXPECT_EQ(scaling.strong.back().gpus, 3072);
}

}  // namespace
}  // namespace wefft::test
