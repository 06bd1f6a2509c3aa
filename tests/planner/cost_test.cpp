// The targets for sweeps, workspace and planning cost, which follow from the program alone.
#include "planner/model/cost.hpp"

#include <cmath>

#include "planner/verify/verifier.hpp"
#include "tests/planner/programs.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

// Calls `check(blueprint, program)` for rank 0 of each 3-D problem of the benchmarks' sort, on 8 ranks.
template <class Check>
void for_each_cube_plan(const Decomposition& decomposition, Engine engine, const Check& check) {
  for (const Extents& shape : {Extents{512, 512, 512}, {448, 512, 384}, {100, 90, 75}}) {
    for (Kind kind : {c2c, r2c}) {
      for (Setting setting : kEachSetting) {
        const Problem problem{.shape = shape, .kind = kind, .decomposition = decomposition};
        const Blueprint blueprint = make_blueprint(problem, setting.machine(8), {.engines = {engine}, .chunks = 1});
        for (Direction direction : kBothWays) {
          SCOPED_TRACE(fmt::format("{} {}; engine {}, transport {}", name_of(direction), describe(problem),
                                   name_of(engine), name_of(blueprint.choices.transport)));
          check(blueprint, make_program(blueprint, direction, 0));
        }
      }
    }
  }
}

// Slots in the workspace are aligned, and fused planes count their tiles there.
double workspace_in_blocks(const Program& program) {
  constexpr Index kSlack = 8192;
  return static_cast<double>(program.workspace_bytes - kSlack) / static_cast<double>(program.largest_block_bytes);
}

TEST(Sweeps, AtMostFiveForPencilsWithCufft) {
  for_each_cube_plan({2, 4}, Engine::cufft, [](const Blueprint&, const Program& program) {
    EXPECT_LE(cost_of(program).sweeps, 5);
    EXPECT_EQ(cost_of(program).exchanges, 2);
  });
}

TEST(Sweeps, AtMostFourForSlabsWithCufft) {
  for_each_cube_plan(slab, Engine::cufft, [](const Blueprint&, const Program& program) {
    EXPECT_LE(cost_of(program).sweeps, 4);
    EXPECT_EQ(cost_of(program).exchanges, 1);
  });
}

TEST(Sweeps, ThreeForPencilsWithGeneratedKernels) {
  for_each_cube_plan({2, 4}, Engine::generated,
                     [](const Blueprint&, const Program& program) { EXPECT_EQ(cost_of(program).sweeps, 3); });
}

TEST(Sweeps, AtMostThreeForSlabsWithGeneratedKernels) {
  for_each_cube_plan(slab, Engine::generated,
                     [](const Blueprint&, const Program& program) { EXPECT_LE(cost_of(program).sweeps, 3); });
}

TEST(Sweeps, ThreeForPencilsOfLargePrimes) {
  for (Index side : {255, 257, 304, 509}) {
    const Blueprint blueprint = make_blueprint({.shape = {side, side, side}, .decomposition = {2, 4}}, {.ranks = 8});
    for (Direction direction : kBothWays) EXPECT_EQ(cost_of(make_program(blueprint, direction, 0)).sweeps, 3) << side;
  }
}

TEST(Sweeps, OneRankWithCufftIsOneLibraryCall) {
  const Blueprint blueprint = make_blueprint({.shape = {512, 512, 512}}, {}, using_engine(Engine::cufft));
  const Program program = make_program(blueprint, Direction::forward, 0);
  ASSERT_EQ(program.steps.size(), 1U);
  EXPECT_EQ(std::get<LibraryStep>(program.steps[0].work).loop.count, 1);
  EXPECT_EQ(program.workspace_bytes, 0);
}

TEST(Sweeps, TheOneThatOnlyScalesPrecedesCufftAndTakesNoWorkspace) {
  for (const Extents& shape : {Extents{1009}, {34, 38}}) {
    for (Kind kind : {c2c, r2c}) {
      const Blueprint blueprint =
          make_blueprint({.shape = shape, .kind = kind, .norm = Norm::forward}, {}, using_engine(Engine::cufft));
      const Program program = make_program(blueprint, Direction::forward, 0);
      ASSERT_EQ(program.steps.size(), 2U);
      EXPECT_TRUE(std::holds_alternative<LibraryStep>(program.steps[1].work));
      EXPECT_EQ(program.workspace_bytes, 0);
      EXPECT_NO_THROW(verify(program));
    }
  }
}

TEST(Sweeps, TheScalingPrecedesAxesThatNoBlockHolds) {
  const Sphere modes{.lattice = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, .cutoff = 1};
  for (const Problem& problem : {Problem{.shape = {4, kPrimeBeyondBlocks}, .norm = Norm::ortho},
                                 Problem{.shape = {32768, 32768, 32768}, .norm = Norm::ortho, .sphere = modes}}) {
    const Blueprint blueprint = make_blueprint(problem, {});
    for (Direction direction : kBothWays) {
      const Program program = make_program(blueprint, direction, 0);
      const auto* first = std::get_if<KernelStep>(&program.steps.front().work);
      ASSERT_NE(first, nullptr) << summary(problem);
      EXPECT_NE(find_node<Scale>(first->sweeps.front().body), nullptr) << summary(problem);
    }
  }
}

TEST(WorkspaceSize, AtMostTwoBlocks) {
  for (const Decomposition& decomposition : {Decomposition(slab), Decomposition{2, 4}}) {
    for (Engine engine : {Engine::cufft, Engine::generated}) {
      for_each_cube_plan(decomposition, engine,
                         [](const Blueprint&, const Program& program) { EXPECT_LE(workspace_in_blocks(program), 2); });
    }
  }
}

TEST(WorkspaceSize, OneBlockForGeneratedSlabsInOneProcess) {
  for_each_cube_plan(slab, Engine::generated, [](const Blueprint& blueprint, const Program& program) {
    EXPECT_LE(workspace_in_blocks(program),
              blueprint.choices.transport == Transport::peer && program.shares_graph ? 1 : 2);
  });
}

TEST(Traffic, CountsWhatARankReadsWritesAndSends) {
  const Blueprint blueprint = make_blueprint({.shape = {64, 64, 64}, .decomposition = {2, 4}}, {.ranks = 8});
  const Program program = make_program(blueprint, Direction::forward, 3);
  constexpr Index kBlockBytes = Index{64} * 64 * 64 / 8 * 16;
  EXPECT_EQ(program.largest_block_bytes, kBlockBytes);
  EXPECT_EQ(cost_of(program).memory_bytes, 6 * kBlockBytes);
  EXPECT_EQ(cost_of(program).sent_bytes, kBlockBytes * 3 / 4 + kBlockBytes / 2);
}

TEST(LargeProblem, TheScaleOfOverTwoToThe31PointsIsExact) {
  for (Engine engine : {Engine::cufft, Engine::generated}) {
    const Blueprint blueprint = make_blueprint({.shape = {2048, 2048, 2048}}, {.ranks = 8}, using_engine(engine));
    EXPECT_EQ(scale_of(make_program(blueprint, Direction::forward, 7)), 1);
    EXPECT_EQ(scale_of(make_program(blueprint, Direction::backward, 7)), std::ldexp(1, -33));
    EXPECT_NO_THROW(verify(all_programs(blueprint, Direction::backward)));
  }
}

TEST(LargeProblem, ARanksProgramGrowsWithItsPeersAlone) {
  const Problem problem{.shape = {16384, 16384, 16384}, .decomposition = pencil};
  const Blueprint blueprint = make_blueprint(problem, kOverNccl.machine(4096));
  const Program program = make_program(blueprint, Direction::forward, 1234);
  EXPECT_NO_THROW(verify(program));
  for (const Step& step : program.steps) {
    EXPECT_LE(step.after.size(), 64U);
    for (const Accesses& accesses : accesses_of(step)) {
      EXPECT_LE(std::max(accesses.reads.size(), accesses.writes.size()), 64U);
    }
  }
}

}  // namespace
}  // namespace wefft::test
