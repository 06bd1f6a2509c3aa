// Kernels that transform factors of axes, alone or several at once, in a block or in a cluster.
#include "planner/model/cost.hpp"
#include "planner/model/variations.hpp"
#include "planner/passes/tiling.hpp"
#include "planner/problem/accuracy.hpp"
#include "planner/verify/verifier.hpp"
#include "runtime/measure/plan_arrays.hpp"
#include "tests/codegen/common.hpp"
#include "tests/support/random_layouts.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

Factoring reversed(Factoring factoring) {
  std::ranges::reverse(factoring);
  for (std::vector<AxisFactor>& kernel : factoring) std::ranges::reverse(kernel);
  return factoring;
}

Choices both_ways(const Factoring& forward) {
  return {.factors = {{"forward", forward}, {"backward", reversed(forward)}}};
}

class Factors : public BackendTest {
 protected:
  static void expect_factors_right(const Problem& problem, const Factoring& forward, int ranks = 1) {
    const Context context = make_context(ranks);
    const Choices choices = both_ways(forward);
    Plan plan(context, problem, {.choices = to_json(choices)});
    EXPECT_EQ(blueprint_of(plan).choices.factors, choices.factors);
    expect_right(context, plan, problem);
  }

  // Gives each kernel its best tile with a cluster of this size.
  static void expect_cluster_right(const Problem& problem, const Factoring& forward, int blocks, int ranks = 1) {
    const Context context = make_context(ranks);
    if (blocks > most_cluster_blocks(machine_of(context).gpu)) GTEST_SKIP() << "this GPU has no such clusters";
    Choices choices = both_ways(forward);
    const Blueprint usual = make_blueprint(problem, machine_of(context), choices);
    for (const auto& [key, options] : vary_tiles(usual, choices)) {
      const auto has_blocks = [&](const KernelTiles& tiles) { return tiles.begin()->second.blocks == blocks; };
      if (const auto found = std::ranges::find_if(options, has_blocks); found != options.end())
        choices.tiles.insert(found->begin(), found->end());
    }
    Plan plan(context, problem, {.choices = to_json(choices)});
    EXPECT_GE(kernels_with(blueprint_of(plan), {fmt::format("WEFFT_CLUSTER({})", blocks)}).size(), 2U);
    expect_right(context, plan, problem);
  }
};
WEFFT_TEST_ON(kEachDevice, Factors);

TEST_P(Factors, OfRows) { expect_factors_right({.shape = {360}, .batch = 3}, {{{0, 6}}, {{0, 4}}, {{0, 15}}}); }

TEST_P(Factors, OfColumnsInPlace) {
  expect_factors_right({.shape = {96, 10}, .precision = f32, .in_place = true}, {{{0, 8}}, {{0, 12}}});
}

TEST_P(Factors, ThatAreLargePrimes) { expect_factors_right({.shape = {37 * 83}}, {{{0, 37}}, {{0, 83}}}); }

TEST_P(Factors, OfAnEvenRealLine) {
  expect_factors_right({.shape = {480}, .kind = r2c, .batch = 2}, {{{0, 8}}, {{0, 6}}, {{0, 10}}});
}

TEST_P(Factors, OfARealLineWhoseRealFactorIsOdd) {
  expect_factors_right({.shape = {90}, .kind = r2c, .in_place = true}, {{{0, 15}}, {{0, 6}}});
  expect_factors_right({.shape = {105, 3}, .kind = {r2c, Kind::none}}, {{{0, 7}}, {{0, 15}}});
}

TEST_P(Factors, OfCosinesAndSines) {
  for (Kind kind : {Kind::dct2, Kind::dst4}) expect_factors_right({.shape = {48}, .kind = kind}, {{{0, 6}}, {{0, 8}}});
  expect_factors_right({.shape = {25}, .kind = Kind::dct1}, {{{0, 6}}, {{0, 8}}});
}

TEST_P(Factors, OfASpheresPlanes) {
  const Sphere sphere{.lattice = {{{10, 0, 0}, {0, 11, 0}, {0, 0, 12}}}, .cutoff = 2};
  const Factoring planes{{{2, 24}, {1, 20}}};
  expect_factors_right({.shape = {16, 20, 24}, .batch = 3, .sphere = sphere}, planes);
  expect_factors_right({.shape = {16, 20, 24}, .kind = r2c, .sphere = sphere}, planes, 3);
  expect_cluster_right({.shape = {16, 20, 24}, .precision = f32, .batch = 2, .sphere = sphere}, planes, 2, 2);
}

TEST_P(Factors, OfAPaddedAxisAsLegs) {
  expect_cluster_right({.shape = {32, 16}, .kind = {c2c, Kind::none}, .pad = {1.5, 1}}, {{{0, 8}, {0, 6}}}, 2);
  expect_factors_right({.shape = {16, 8}, .kind = r2c, .pad = 1.5}, {{{1, 12}, {0, 4}}, {{0, 6}}});
  expect_factors_right({.shape = {4, 12, 8}, .pad = 2, .pad_in = PadIn::real_space},
                       {{{2, 16}}, {{1, 6}}, {{1, 4}, {0, 8}}});
}

TEST_P(Factors, ThatPadOrTruncateAreOnlyTheOutermostLegs) {
  const Problem problem{.shape = {12, 8, 6}, .kind = r2c, .batch = 2, .pad = 1.5};
  const Choices truncates_first{.factors = {{"forward", {{{2, 9}, {1, 3}}, {{1, 4}, {0, 18}}}}}};
  const Choices pads_last{.factors = {{"backward", {{{0, 18}, {1, 4}}, {{1, 3}, {2, 9}}}}}};
  for (const Choices& choices : {truncates_first, pads_last})
    EXPECT_THROW(make_blueprint(problem, {}, choices), BadRequest);
  const Context context = make_context(1);
  Plan plan(context, problem);
  expect_right(context, plan, problem);
}

// Small arrays seldom get legs by default, so this takes the model's runners-up.
TEST_P(Factors, ThatTheTunerTriesAreRightWithPadding) {
  const Context context = make_context(1);
  int tried = 0;
  for (const Problem& problem : {Problem{.shape = {8, 16, 6}, .kind = r2c, .pad = 1.5},
                                 Problem{.shape = {6, 8, 4}, .pad = 2, .pad_in = PadIn::real_space}}) {
    for (const Blueprint& other : vary_structure(make_blueprint(problem, machine_of(context)), {})) {
      const auto has_factor_as_leg = [](const Node& node) {
        const auto* legs = node.in_body<Legs>();
        return legs != nullptr &&
               std::ranges::any_of(legs->axes, [](const AxisBody& leg) { return leg.transform->factor.has_value(); });
      };
      const auto has_one = [&](const Schedule& schedule) {
        return std::ranges::any_of(schedule.nodes, has_factor_as_leg);
      };
      if (std::ranges::none_of(other.schedules, has_one)) continue;
      Plan plan(context, problem, {.choices = to_json(Choices{.factors = other.choices.factors})});
      expect_right(context, plan, problem);
      ++tried;
    }
  }
  EXPECT_GE(tried, 4);
}

TEST_P(Factors, OfAPaddedAxis) {
  for (Kind kind : {c2c, r2c}) {
    expect_factors_right({.shape = {32}, .kind = kind, .pad = 1.5, .nyquist = Nyquist::split}, {{{0, 8}}, {{0, 6}}});
  }
}

TEST_P(Factors, BesideAnExchange) {
  expect_factors_right({.shape = {36, 40}, .kind = r2c}, {{{1, 10}}, {{1, 4}}, {{0, 6}}, {{0, 6}}}, 3);
}

TEST_P(Factors, GiveACubeTwoSweeps) {
  for (Kind kind : {c2c, r2c})
    expect_factors_right({.shape = {12, 24, 20}, .kind = kind}, {{{2, 20}, {1, 4}}, {{1, 6}, {0, 12}}});
}

TEST_P(Factors, BeforeAC2rAreTransposed) {
  expect_factors_right({.shape = {120, 20}, .kind = r2c}, {{{1, 20}, {0, 2}}, {{0, 6}, {0, 10}}});
  expect_factors_right({.shape = {16, 12}, .kind = {Kind::dct1, r2c}}, {{{0, 6}}, {{0, 5}}});
  expect_factors_right({.shape = {10, 96}, .kind = {r2c, c2c}}, {{{1, 12}, {1, 8}}});
}

TEST_P(Factors, OfARealAxisBeforeAC2rAreNotTransposed) {
  expect_factors_right({.shape = {6, 32}, .kind = {Kind::dct3, Kind::dct2}}, {{{1, 4}}, {{1, 8}}});
}

TEST_P(Factors, WithAPrologueDoNotRunInPlace) {
  expect_factors_right({.shape = {32, 6}, .kind = {Kind::dct2, r2c}, .in_place = true}, {{{0, 4}}, {{0, 8}}});
}

TEST_P(Factors, OfThreeAxesShareACluster) {
  expect_cluster_right({.shape = {12, 10, 40}, .kind = r2c, .precision = f32, .batch = 2},
                       {{{2, 40}, {1, 10}, {0, 12}}}, 4);
}

TEST_P(Factors, OfOneRowShareACluster) { expect_cluster_right({.shape = {1920}}, {{{0, 48}, {0, 40}}}, 16); }

TEST_P(Factors, OfOneColumnShareAClusterInPlace) {
  expect_cluster_right({.shape = {240, 18}, .kind = {c2c, Kind::none}, .in_place = true}, {{{0, 12}, {0, 20}}}, 2);
}

TEST_P(Factors, OfPaddedPlanesShareAClusterThatStoresToPeers) {
  expect_cluster_right({.shape = {4, 16, 24}, .kind = r2c, .pad = 1.5}, {{{2, 36}, {1, 24}}}, 8, 2);
}

// Blocks that share a multiprocessor delay each other's loads, which is when a missing wait shows.
TEST_P(Factors, InClustersStayRightOnAFullGpu) {
  const Context context = make_context(1);
  const Problem problem{.shape = {64, 512}, .batch = context.on_gpu() ? 2048 : 1};
  if (most_cluster_blocks(machine_of(context).gpu) < 8) GTEST_SKIP() << "this GPU has no such clusters";
  Choices choices = both_ways({{{1, 512}, {0, 64}}});
  choices.tiles["forward.1+0"] = {
      .radices = {32, 16, 8, 8}, .threads_per_line = 128, .resident_blocks = 2, .blocks = 8, .prefetch = 17};
  Plan plan(context, problem, {.choices = to_json(choices)});
  PlanArrays arrays(plan);
  for (int run = 0; run < (context.on_gpu() ? 100 : 1); ++run)
    ASSERT_LE(arrays.error_of(Direction::forward), error_bound(problem)) << "in run " << run;
}

// A test's number is its seed. It takes the plans that a tuner would try for a problem with any storage, kinds and
// padding.
template <Device kDevice>
class RandomFactors : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { skip_without(kDevice); }

  static void expect_right_for_seed() {
    Random random(GetParam());
    const int ranks = random.pick({1, 1, 2, 3});
    const Problem problem = random_problem(random, random.pick({Family::storage, Family::kinds}), ranks, 20'000);
    const Context context = local_context(kDevice, ranks);
    const Machine& machine = machine_of(context);
    std::vector<Blueprint> plans = vary_structure(make_blueprint(problem, machine), {});
    std::erase_if(plans, [](const Blueprint& plan) { return plan.choices.factors.empty(); });
    const Blueprint base =
        plans.empty() ? make_blueprint(problem, machine) : plans[random.between(0, count(plans) - 1)];
    Choices choices = base.choices;
    for (const auto& [key, options] : vary_tiles(base, {})) {
      if (options.empty()) continue;
      for (const auto& [name, tile] : options[random.between(0, count(options) - 1)]) choices.tiles[name] = tile;
    }
    SCOPED_TRACE(fmt::format("{} on {} ranks; {}", describe(problem), ranks, to_json(choices)));
    expect_right(context, problem, {.choices = to_json(choices)});
  }

  // The model splits only long axes, which are too slow to test at random.
  static void expect_right_with_each_axis_split() {
    Random random(GetParam());
    const int ranks = random.pick({1, 1, 1, 2});
    const Problem problem = random_problem(random, Family::kinds, ranks, 5'000);
    const Context context = local_context(kDevice, ranks);
    const Blueprint whole = make_blueprint(problem, machine_of(context), kWholeAxes);
    Choices choices;
    for (const Schedule& schedule : whole.schedules) {
      for (const Node& node : schedule.nodes) {
        const Transform* transform = node.generated_transform();
        const Extents divisors = transform != nullptr ? divisors_of(transform->length) : Extents{};
        if (count(divisors) < 3) continue;
        const Index first = divisors[random.between(1, count(divisors) - 2)];
        for (Index length : {first, transform->length / first})
          choices.factors[direction_key(*transform)].push_back({{transform->dim - 1, length}});
      }
    }
    SCOPED_TRACE(fmt::format("{} on {} ranks; {}", describe(problem), ranks, to_json(choices)));
    expect_right(context, problem, {.choices = to_json(choices)});
  }
};

using RandomFactorsOnCpu = RandomFactors<Device::cpu>;
TEST_P(RandomFactorsOnCpu, AreRight) { expect_right_for_seed(); }
TEST_P(RandomFactorsOnCpu, OfEachAxisAreRight) { expect_right_with_each_axis_split(); }
INSTANTIATE_TEST_SUITE_P(, RandomFactorsOnCpu, testing::Range(0, WEFFT_SANITIZE ? 1 : 10));
using RandomFactorsOnGpu = RandomFactors<Device::gpu>;
TEST_P(RandomFactorsOnGpu, AreRight) { expect_right_for_seed(); }
TEST_P(RandomFactorsOnGpu, OfEachAxisAreRight) { expect_right_with_each_axis_split(); }
INSTANTIATE_TEST_SUITE_P(, RandomFactorsOnGpu, testing::Range(0, 60));

int sweeps_of(const Blueprint& plan, Direction direction) { return cost_of(make_program(plan, direction, 0)).sweeps; }

TEST(FactorChoice, TakesAsFewSweepsAsFitOnTheChip) {
  const std::pair<Problem, int> cases[] = {{{.shape = {32, 32, 32}, .precision = f32, .batch = 512}, 1},
                                           {{.shape = {128, 128}, .kind = r2c, .batch = 512}, 1},
                                           {{.shape = {256, 256, 256}, .precision = f32}, 2},
                                           {{.shape = {8192, 8192}}, 2},
                                           {{.shape = {16384, 16384}, .kind = r2c, .precision = f32}, 2},
                                           {{.shape = {1 << 20}, .kind = r2c, .batch = 16}, 2}};
  for (const auto& [problem, sweeps] : cases) {
    const Blueprint plan = make_blueprint(problem, {});
    for (Direction direction : kDirections) EXPECT_EQ(sweeps_of(plan, direction), sweeps) << summary(problem);
  }
}

TEST(FactorChoice, TakesNoMoreWorkspaceThanWholeAxes) {
  for (const Extents& shape : {Extents{256, 256, 256}, Extents{8192, 8192}}) {
    const Blueprint plan = make_blueprint({.shape = shape, .in_place = true}, {});
    for (const Schedule& schedule : plan.schedules) EXPECT_EQ(schedule.workspace_bytes, 0);
  }
}

TEST(FactorChoice, IsSoundForLongAxesAnywhere) {
  Random random(1);
  for (int trial = 0; trial < (WEFFT_SANITIZE ? 10 : 200); ++trial) {
    Problem problem{.shape = Extents(random.between(1, 3)), .precision = random.pick({f32, f64})};
    std::vector<Kind> kinds;
    for (Index& length : problem.shape) {
      length = random.pick({4, 8, 16, 27});
      kinds.push_back(random.pick({c2c, c2c, Kind::dct2, Kind::dct3, Kind::dst4}));
    }
    problem.shape[random.between(0, count(kinds) - 1)] = random.pick({16384, 30870, 32768, 37 * 2048, 1 << 20});
    if (random.one_in(2)) kinds.back() = r2c;
    problem.kind = kinds;
    problem.batch = random.pick({1, 16});
    problem.in_place = random.one_in(3);
    SCOPED_TRACE(describe(problem));
    const Blueprint plan = make_blueprint(problem, {});
    EXPECT_FALSE(contains(plan.choices.engines, Engine::cufft));
    for (Direction direction : kDirections) verify(make_program(plan, direction, 0));
  }
}

TEST(FactorChoice, SplitsALengthWithManyDivisors) {
  EXPECT_LE(sweeps_of(make_blueprint({.shape = {735'134'400}, .precision = f32}, {}), Direction::forward), 4);
}

TEST(FactorChoice, GivesNoClustersToAGpuWithoutThem) {
  const Blueprint plan = make_blueprint({.shape = {512, 512}, .batch = 64}, {.gpu = typical_gpu(80)});
  for (const auto& [key, tile] : plan.choices.tiles) EXPECT_EQ(tile.blocks, 1) << key;
}

TEST(FactorChoice, LeavesAnAxisWholeIfTheChoicesHaveItsTile) {
  const Problem problem{.shape = {64, 64}};
  const Choices whole = make_blueprint(problem, {}, kWholeAxes).choices;
  EXPECT_TRUE(make_blueprint(problem, {}, {.tiles = whole.tiles}).choices.factors.empty());
}

TEST(FactorChoice, IsRepeatedByItsSettledChoices) {
  const Problem problem{.shape = {384, 512, 256}, .kind = r2c};
  const std::string settled = to_json(make_blueprint(problem, {}).choices);
  EXPECT_EQ(to_json(make_blueprint(problem, {}, parse_choices(settled)).choices), settled);
}

TEST(FactorChoice, RefusesFactorsThatCannotRun) {
  const std::pair<const char*, const char*> mistakes[] = {
      {R"({"forward": [[[1, 7]]]})", "divide the 40"},
      {R"({"forward": [[[0, 4]]]})", "leaves some of the axis over"},
      {R"({"forward": [[[0, 12], [1, 40]]]})", "out of turn"},
      {R"({"forward": [[[1, 2], [1, 4], [1, 5]]]})", "cannot share a kernel"},
      {R"({"forward": [[[2, 4]]]})", "no plain generated transform"},
      {R"({"onward": [[[1, 40], [0, 12]]]})", "no plain generated transform"},
      {R"({"forward": [[]]})", "one kernel's factors"},
      {R"({"forward": [[[1]]]})", "an axis and a length"}};
  for (const auto& [factors, phrase] : mistakes) {
    const std::string choices = fmt::format(R"({{"factors": {}}})", factors);
    EXPECT_TRUE(throws<BadRequest>([&] { make_blueprint({.shape = {12, 40}}, {}, parse_choices(choices)); }, {phrase}));
  }
  const Choices across_exchange{.factors = {{"forward", {{{1, 40}, {0, 12}}}}}};
  EXPECT_TRUE(throws<BadRequest>(
      [&] {
        make_blueprint({.shape = {12, 40}}, {.ranks = 2}, across_exchange);
      },
      {"elsewhere"}));
}

}  // namespace
}  // namespace wefft::test
