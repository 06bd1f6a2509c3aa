// What layouts cost in sweeps and bytes, counted from the programs.
#include "cli/inspect/scaling.hpp"
#include "planner/model/cost.hpp"
#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

Problem cube_on_pencils(Kinds kind = r2c) {
  return {.shape = {512, 512, 512}, .kind = std::move(kind), .decomposition = {2, 4}};
}

// It counts in the direction that takes more.
int most_sweeps(const Problem& problem, const Machine& machine = {8}) {
  const Blueprint blueprint = make_blueprint(problem, machine);
  return std::max(cost_of(make_program(blueprint, Direction::forward, 0)).sweeps,
                  cost_of(make_program(blueprint, Direction::backward, 0)).sweeps);
}

TEST(LayoutCosts, GhostsAndOrdersAddNoSweep) {
  Problem ghosts = cube_on_pencils();
  ghosts.input.ghosts = ghosts.output.ghosts = {3};
  Problem fortran = cube_on_pencils({r2c, c2c, c2c});
  fortran.decomposition = pencil;
  fortran.input.order = fortran.output.order = fortran_order;
  Problem turned = cube_on_pencils();
  turned.output.order = fortran_order;
  for (const Problem& problem : {ghosts, fortran, turned}) {
    for (Ranks driver : {Ranks::local, Ranks::gpu_processes}) EXPECT_EQ(most_sweeps(problem, {8, driver}), 3);
  }
}

TEST(LayoutCosts, BricksToBricks) {
  const Problem bricks{
      .shape = {512, 512, 512}, .decomposition = {2, 2, 2}, .output_distribution = OutputDistribution::input};
  EXPECT_EQ(most_sweeps(bricks), 4);
  EXPECT_EQ(most_sweeps(bricks, {8, Ranks::gpu_processes}), 5);
}

TEST(LayoutCosts, BoxesOfAProcessGridNeedNoTables) {
  Problem listed = cube_on_pencils();
  const Blueprint regular = make_blueprint(listed, {8});
  for (const Program& program : all_programs(regular)) {
    listed.input.blocks.push_back({source_box(program)});
    listed.output.blocks.push_back({result_box(program)});
  }
  const std::vector<DistributedArray> arrays = arrays_of(make_blueprint(listed, {8}).schedule(Direction::forward));
  ASSERT_EQ(arrays.size(), 4U);
  for (int index = 0; index < count(arrays); ++index) {
    EXPECT_TRUE(arrays[index].distribution == arrays_of(regular.schedule(Direction::forward))[index].distribution);
  }
}

TEST(LayoutCosts, GeneratedCosinesAndSinesAddNoSweep) {
  for (Kind kind : {Kind::dct2, Kind::dct3, Kind::dct4, Kind::dst2, Kind::dst3, Kind::dst4, Kind::halfcomplex}) {
    EXPECT_EQ(most_sweeps(cube_on_pencils({c2c, r2c, kind})), 3) << name_of(kind);
    EXPECT_EQ(most_sweeps(cube_on_pencils({kind, c2c, r2c})), 3) << name_of(kind);
  }
}

TEST(LayoutCosts, SlicesSaveWorkspaceAndAddNoSweep) {
  const Problem padded{.shape = {256, 256, 256}, .kind = r2c, .pad = 1.5};
  const Problem sphere{.shape = {96, 96, 96},
                       .batch = 64,
                       .sphere = Sphere{.lattice = {{{10, 0, 0}, {0, 10, 0}, {0, 0, 10}}}, .cutoff = 100}};
  for (const Problem& problem : {padded, sphere}) {
    const Blueprint whole = make_blueprint(problem, {}, kWholeAxes);
    const Blueprint sliced = make_blueprint(problem, {}, {.slices = 32});
    EXPECT_LT(sliced.workspace_bytes(), 2 * whole.workspace_bytes() / 3);
    for (Direction direction : kBothWays)
      EXPECT_EQ(cost_of(make_program(sliced, direction, 0)).sweeps, cost_of(make_program(whole, direction, 0)).sweeps);
  }
}

TEST(LayoutCosts, EachAxisGrowsOnlyInItsTurn) {
  const Problem padded{.shape = {256, 256, 256}, .kind = r2c, .decomposition = {2, 4}, .pad = 1.5};
  const Blueprint blueprint = make_blueprint(padded, {8});
  std::vector<Extents> shapes;
  for (const DistributedArray& array : arrays_of(blueprint.schedule(Direction::backward)))
    shapes.push_back(array.shape);
  EXPECT_EQ(shapes,
            (std::vector<Extents>{{1, 256, 256, 129}, {1, 384, 256, 129}, {1, 384, 384, 129}, {1, 384, 384, 384}}));

  const auto first_sent = [](const Blueprint& plan) {
    const Program program = make_program(plan, Direction::backward, 0);
    return cost_of(program, program.steps.front()).sent_bytes;
  };
  const Blueprint unpruned = make_blueprint({.shape = {384, 384, 384}, .kind = r2c, .decomposition = {2, 4}}, {8});
  EXPECT_GT(first_sent(blueprint), 0);
  EXPECT_LT(2 * first_sent(blueprint), first_sent(unpruned));
}

TEST(PaddingFactors, AreTakenAsTheyAreWritten) {
  EXPECT_EQ(Dimensions({.shape = {100, 90, 3, 7}, .pad = {1.15, 1.4, 4.0 / 3, 1.5}}).lengths,
            (Extents{1, 115, 126, 4, 10}));
}

TEST(LayoutCosts, ScalingIsModelledOnlyWhereTheProblemCanFollow) {
  const auto scaling = [](const Problem& problem) {
    return modelled_scaling(make_blueprint(problem, {}), {}, {}, Direction::forward);
  };
  const Scaling padded = scaling({.shape = {8, 8}, .padded_shape = {12, 12}});
  EXPECT_FALSE(padded.strong.empty());
  EXPECT_TRUE(padded.weak.empty());
  EXPECT_TRUE(scaling({.shape = {8, 8}, .input = {{{{{0, 0}, {8, 8}}}}}}).strong.empty());
}

}  // namespace
}  // namespace wefft::test
