// Which rank holds what, before and after a transform. The defaults are mpi4py-fft's.
#include "planner/lower/process_grid.hpp"
#include "planner/model/cost.hpp"
#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

Program forward_program(const Problem& problem, int ranks, int rank) {
  return make_program(make_blueprint(problem, {.ranks = ranks}), Direction::forward, rank);
}

std::vector<int> grid_of(const Problem& problem, int ranks) {
  return make_blueprint(problem, {.ranks = ranks}).choices.grid;
}

TEST(DefaultLayout, SlabsEndSplitAlongTheSecondAxis) {
  const Program program = forward_program({.shape = {10, 7, 12}, .kind = r2c, .decomposition = slab}, 4, 2);
  EXPECT_EQ(source_box(program), (Box{{6, 0, 0}, {2, 7, 12}}));
  EXPECT_EQ(result_box(program), (Box{{0, 4, 0}, {10, 2, 7}}));
}

TEST(DefaultLayout, PencilsMoveEachSplitOneAxisOn) {
  const Program program = forward_program({.shape = {5, 7, 12}, .kind = r2c, .decomposition = {2, 3}}, 6, 4);
  EXPECT_EQ(source_box(program), (Box{{3, 3, 0}, {2, 2, 12}}));
  EXPECT_EQ(result_box(program), (Box{{0, 4, 3}, {5, 3, 2}}));
}

TEST(DefaultLayout, SoDoGridsOfThreeSides) {
  const Program program = forward_program({.shape = {4, 6, 8, 10}, .decomposition = {2, 2, 2}}, 8, 6);
  EXPECT_EQ(source_box(program), (Box{{2, 3, 0, 0}, {2, 3, 4, 10}}));
  EXPECT_EQ(result_box(program), (Box{{0, 3, 4, 0}, {4, 3, 4, 5}}));
}

TEST(DefaultLayout, PencilsTakeTheSquarestGridWithTheLongerSideFirst) {
  const Problem problem{.shape = {64, 64, 64}, .decomposition = pencil};
  EXPECT_EQ(grid_of(problem, 8), (std::vector{4, 2}));
  EXPECT_EQ(grid_of(problem, 12), (std::vector{4, 3}));
  EXPECT_EQ(grid_of(problem, 16), (std::vector{4, 4}));
  EXPECT_EQ(grid_of(problem, 7), (std::vector{7, 1}));
}

TEST(DefaultLayout, AutomaticIsSlabsWhileEveryRankGetsOne) {
  EXPECT_EQ(cost_of(forward_program({.shape = {512, 512, 512}}, 8, 0)).exchanges, 1);
}

TEST(DefaultLayout, AutomaticLeavesNoRankIdleThatCouldWork) {
  for (const auto& [shape, ranks] : {std::pair(Extents{64, 64, 64}, 256), {{8, 8, 1}, 4}, {{2, 512, 512}, 8}}) {
    const Program last = forward_program({.shape = shape}, ranks, ranks - 1);
    EXPECT_GT(volume(source_box(last)), 0) << shape_text(shape);
    EXPECT_GT(volume(result_box(last)), 0) << shape_text(shape);
  }
}

TEST(DefaultLayout, ASkippedAxisIsNotGathered) {
  const Program program =
      forward_program({.shape = {8, 6, 4}, .kind = {Kind::none, c2c, c2c}, .decomposition = slab}, 4, 1);
  EXPECT_EQ(result_box(program), source_box(program));
  EXPECT_EQ(cost_of(program).exchanges, 0);
}

TEST(RequestedLayout, TheInputsDistribution) {
  const Problem problem{
      .shape = {5, 7, 12}, .kind = r2c, .decomposition = {2, 3}, .output_distribution = OutputDistribution::input};
  const Program program = forward_program(problem, 6, 4);
  EXPECT_EQ(result_box(program), (Box{{3, 3, 0}, {2, 2, 7}}));
  EXPECT_EQ(cost_of(program).exchanges, 3);
}

TEST(RequestedLayout, ANamedAxisIsWholeOnEveryRank) {
  const Extents spectrum{8, 9, 7};
  for (const Decomposition& decomposition : {Decomposition(slab), Decomposition{2, 3}}) {
    for (int axis = 0; axis < 3; ++axis) {
      const Problem problem{.shape = {8, 9, 12}, .kind = r2c, .decomposition = decomposition, .whole_axis = axis};
      for (const Program& program : all_programs(make_blueprint(problem, {.ranks = 6}))) {
        EXPECT_EQ(result_box(program).extent[axis], spectrum[axis]) << "axis " << axis << ", rank " << program.rank;
      }
    }
  }
}

TEST(RequestedLayout, NamingAnAxisThatIsWholeAnywayChangesNothing) {
  Problem problem{.shape = {8, 9, 12}, .decomposition = {2, 3}};
  const Box by_default = result_box(forward_program(problem, 6, 5));
  problem.whole_axis = 0;
  EXPECT_EQ(result_box(forward_program(problem, 6, 5)), by_default);
}

bool has_note(const Blueprint& blueprint, std::string_view phrase) {
  return std::ranges::any_of(blueprint.notes, [&](const std::string& note) { return note.find(phrase) != note.npos; });
}

Storage column_blocks(Index left) { return {.blocks = {{{{0, 0}, {8, left}}}, {{{0, left}, {8, 8 - left}}}}}; }

TEST(RequestedLayout, AReshapeEndsInItsDecomposition) {
  for (Index left : {4, 3}) {
    Problem problem{.shape = {8, 8}, .kind = Kind::none, .decomposition = slab, .input = column_blocks(left)};
    EXPECT_EQ(result_box(forward_program(problem, 2, 1)), (Box{{4, 0}, {4, 8}}));
    EXPECT_TRUE(make_blueprint(problem, {.ranks = 2}).notes.empty());
    problem.whole_axis = 0;
    EXPECT_EQ(result_box(forward_program(problem, 2, 1)), (Box{{0, 4}, {8, 4}}));
    problem = {.shape = {8, 8}, .kind = Kind::none, .input = column_blocks(left)};
    EXPECT_EQ(result_box(forward_program(problem, 2, 1)), problem.input.blocks[1].box);
  }
}

TEST(RequestedLayout, BoxesThatAreAnotherGridLeadToTheNamedOne) {
  Problem problem{.shape = {8, 8, 8}, .decomposition = pencil};
  for (Index rank = 0; rank < 4; ++rank) problem.input.blocks.push_back({{{2 * rank, 0, 0}, {2, 8, 8}}});
  EXPECT_EQ(result_box(forward_program(problem, 4, 0)).extent, (Extents{8, 4, 4}));
}

TEST(RequestedLayout, WhatHasNoEffectIsNoted) {
  const Problem in_columns{
      .shape = {8, 8}, .kind = {c2c, Kind::none}, .decomposition = slab, .input = column_blocks(4)};
  EXPECT_TRUE(has_note(make_blueprint(in_columns, {.ranks = 2}), "the decomposition has no effect"));
  const Blueprint plain =
      make_blueprint({.shape = {8, 8}}, {}, {.plane_lead = 2, .chunks = 2, .fusion = false, .slices = 2});
  for (const char* key : {"'plane_lead'", "'chunks'", "'fusion'", "'slices'"}) EXPECT_TRUE(has_note(plain, key)) << key;
  const Problem halo{.shape = {8, 8}, .input = {.ghosts = {1}}, .halo = Halo{}};
  EXPECT_TRUE(has_note(make_blueprint(halo, {}, using_engine(Engine::cufft)), "'engines' has no effect"));
}

TEST(RequestedLayout, ABatchOfLinesIsToldHowToSpareItsExchanges) {
  EXPECT_TRUE(
      has_note(make_blueprint({.shape = {4096}, .batch = 4096}, {.ranks = 4}), "4096x4096 with the kinds none,c2c"));
  EXPECT_FALSE(has_note(make_blueprint({.shape = {4096}, .batch = 3}, {.ranks = 4}), "none,c2c"));
  EXPECT_EQ(cost_of(forward_program({.shape = {4096, 4096}, .kind = {Kind::none, c2c}}, 4, 0)).exchanges, 0);
}

// Splitting the second axis instead would balance these a little better, and cost the plane kernel.
TEST(AutomaticGrids, KeepTheTwoFastestAxesTogether) {
  EXPECT_EQ(choose_grid({.shape = {500, 360, 294}, .kind = r2c}, 6), std::vector{6});
  EXPECT_EQ(choose_grid({.shape = {2048, 96, 1000}}, 3), std::vector{3});
  EXPECT_EQ(choose_grid({.shape = {251, 360, 400}, .kind = r2c}, 5), std::vector{5});
  EXPECT_EQ(choose_grid({.shape = {5, 360, 400}}, 4), (std::vector{1, 4}));
}

}  // namespace
}  // namespace wefft::test
