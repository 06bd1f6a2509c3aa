// Folds, layouts, notes and refusals of 1-D problems.
#include "cli/inspect/program_json.hpp"
#include "planner/model/cost.hpp"
#include "planner/model/variations.hpp"
#include "planner/verify/verifier.hpp"
#include "runtime/plan/state.hpp"
#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

Blueprint planned(const Problem& problem, int ranks, const Choices& fixed = {}) {
  return make_blueprint(problem, Setting{}.machine(ranks), fixed);
}

// It leaves out the batch.
Extents planned_shape(const Blueprint& blueprint) {
  const Extents& shape = blueprint.schedules.front().source().shape;
  return {shape.begin() + 1, shape.end()};
}

Extents range_lengths(const Blueprint& blueprint, Direction reader) {
  Extents lengths;
  for (int rank = 0; rank < blueprint.machine.ranks; ++rank) {
    lengths.push_back(detail::Access::layout(blueprint, reader, rank).box().extent.at(0));
  }
  return lengths;
}

TEST(OneAxisPlans, OneRankSplitsALongLineIntoTwoSweepsWithoutWorkspace) {
  const Blueprint blueprint = planned({.shape = {1 << 20}}, 1);
  EXPECT_EQ(planned_shape(blueprint), Extents{1 << 20});
  for (Direction direction : kBothWays) EXPECT_EQ(cost_of(make_program(blueprint, direction, 0)).sweeps, 2);
  EXPECT_EQ(blueprint.schedules.front().workspace_bytes, 0);
}

TEST(OneAxisPlans, OneRankUsesCufftOnlyIfAsked) {
  const auto engines = [](const Problem& problem, const Choices& fixed = {}) {
    return planned(problem, 1, fixed).choices.engines;
  };
  EXPECT_EQ(engines({.shape = {4096}}), std::vector{Engine::generated});
  EXPECT_EQ(engines({.shape = {1 << 20}, .kind = r2c}), std::vector{Engine::generated});
  EXPECT_EQ(engines({.shape = {1 << 26}}), std::vector{Engine::generated});
  EXPECT_EQ(engines({.shape = {1 << 20}}, using_engine(Engine::cufft)), std::vector{Engine::cufft});
  EXPECT_EQ(engines({.shape = {1'000'003}}), std::vector{Engine::generated});
}

TEST(OneAxisPlans, TheTunerTriesCufftAndOtherFactorsForALongLine) {
  for (Index length : {1 << 20, 1 << 24}) {
    const Blueprint usual = planned({.shape = {length}}, 1);
    std::vector<std::string> changes;
    for (const Blueprint& other : vary_structure(usual, {})) changes.push_back(describe_change(other, usual.choices));
    EXPECT_TRUE(contains(changes, "axis 0 cufft")) << length;
    EXPECT_TRUE(contains(changes, "other factors")) << length;
  }
}

TEST(OneAxisPlans, PeersTakeThreeSweeps) {
  for (Kind kind : {c2c, r2c}) {
    const Blueprint blueprint = planned({.shape = {1 << 22}, .kind = kind}, 8);
    for (Direction direction : kBothWays) {
      const Cost cost = cost_of(make_program(blueprint, direction, 0));
      EXPECT_EQ(cost.sweeps, 3);
      EXPECT_EQ(cost.exchanges, 3);
    }
  }
}

TEST(OneAxisPlans, RanksShareTheLineOfAPipeline) {
  for (Kind kind : {c2c, r2c}) {
    const Problem problem{
        .shape = {1 << 22}, .kind = kind, .pipeline = {Direction::forward, Operator{}, Direction::backward}};
    const Programs programs = all_programs(planned(problem, 8));
    verify(programs);
    const Cost first = cost_of(programs.front());
    EXPECT_EQ(first.sweeps, 4);
    EXPECT_EQ(first.exchanges, 4);
    EXPECT_EQ(programs.front().largest_block_bytes, (1 << 22) / 8 * 16);
    EXPECT_EQ(cost_of(programs.back()).memory_bytes, first.memory_bytes);
  }
}

TEST(OneAxisPlans, APipelinePrintsTheRangeOfItsResultsSpace) {
  const Blueprint blueprint = planned({.shape = {35}, .pipeline = {Direction::forward, Direction::backward}}, 3);
  const std::string json = to_json(blueprint, make_program(blueprint, Direction::forward, 2));
  EXPECT_NE(json.find(R"("output_box":{"lower":[28],"extent":[7]})"), std::string::npos);
}

TEST(OneAxisPlans, TheFoldLoadsRanksEvenlyWhereItCan) {
  const Blueprint even = planned({.shape = {144}}, 3);
  EXPECT_EQ(range_lengths(even, Direction::forward), Extents(3, 48));
  const Blueprint uneven = planned({.shape = {35}}, 3);
  EXPECT_EQ(range_lengths(uneven, Direction::forward), (Extents{14, 14, 7}));
  EXPECT_EQ(range_lengths(uneven, Direction::backward), (Extents{15, 10, 10}));
  // The squarest fold is 30 x 32, and 4 does not divide 30.
  EXPECT_EQ(range_lengths(planned({.shape = {960}}, 4), Direction::backward), Extents(4, 240));
}

TEST(OneAxisPlans, AHalfSpectrumEndsInsideItsLastColumn) {
  const Blueprint blueprint = planned({.shape = {64}, .kind = r2c}, 2);
  EXPECT_EQ(range_lengths(blueprint, Direction::backward), (Extents{24, 9}));
  const Layout last = detail::Access::layout(blueprint, Direction::backward, 1);
  EXPECT_EQ(last.global_shape(), Extents{33});
  EXPECT_EQ(last.size(), 9);
  EXPECT_EQ(last.wavenumbers(0), (Extents{24, 25, 26, 27, 28, 29, 30, 31, 32}));
}

TEST(OneAxisPlans, SizesHave64Bits) {
  for (Setting setting : kEachSetting) {
    const Blueprint blueprint = make_blueprint({.shape = {Index{1} << 34}, .precision = f32}, setting.machine(4));
    for (Direction direction : kBothWays) {
      EXPECT_NO_THROW(verify(all_programs(blueprint, direction)));
      EXPECT_EQ(detail::Access::layout(blueprint, direction, 3).box(), (Box{{Index{3} << 32}, {Index{1} << 32}}));
    }
  }
  EXPECT_NO_THROW(verify(all_programs(planned({.shape = {Index{1} << 32}}, 1))));
}

TEST(OneAxisPlans, ANoteSaysWhyRanksDoNotShareALine) {
  const auto note = [](const Problem& problem) { return planned(problem, 4).notes.at(0); };
  EXPECT_EQ(note({.shape = {13}}), "13 has no factors to fold it by, so one rank transforms the whole array");
  EXPECT_EQ(note({.shape = {64}, .kind = Kind::dct2, .batch = 4}),
            "only c2c and r2c are folded, so each member of the batch is transformed on one rank");
  EXPECT_TRUE(note({.shape = {64}, .pad = 2}).starts_with("a padded axis"));
  EXPECT_TRUE(note({.shape = {64}, .input = {.ghosts = {1}}}).starts_with("an array with ghosts"));
  EXPECT_TRUE(note({.shape = {35}, .output_distribution = OutputDistribution::input}).starts_with("no fold gives"));
}

TEST(OneAxisPlans, RefuseWhatNeedsMoreAxes) {
  const auto refused = [](const Problem& problem, std::string_view phrase) {
    return throws<BadRequest>([&] { planned(problem, 4); }, {phrase});
  };
  EXPECT_TRUE(refused({.shape = {64}, .decomposition = pencil}, "use slabs"));
  EXPECT_TRUE(refused({.shape = {64}, .decomposition = {2, 2}}, "too deep"));
  EXPECT_TRUE(refused({.shape = {64}, .whole_axis = 0}, "the only axis"));
}

}  // namespace
}  // namespace wefft::test
