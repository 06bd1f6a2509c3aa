// The tuner's search, on a made-up machine whose times are known.
#include "runtime/tuning/search.hpp"

#include <algorithm>
#include <cmath>

#include "planner/problem/choices_json.hpp"
#include "tests/runtime/common.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

// A plan takes the sum of its kernels' times, times whatever its structure costs.
class MadeUpMachine : public Prober {
 public:
  std::function<double(const Choices&)> structure_cost = [](const Choices&) { return 1.0; };
  std::function<double(const Tile&)> tile_ms = [](const Tile&) { return 1.0; };
  std::function<std::string(const Choices&, Probe)> failure = [](const Choices&, Probe) { return ""; };
  /// The budget.
  int most_probes = 150;
  std::vector<std::pair<Choices, Probe>> probed;

  void expect(const std::vector<Blueprint>& /*plans*/, Probe /*probe*/) override {}

  std::optional<Measurement> probe(const Blueprint& plan, Probe kind, int /*repeat*/, double share) override {
    if (share <= 1 && count(probed) + 1 > share * most_probes) return {};
    probed.emplace_back(plan.choices, kind);
    Measurement found{.failure = failure(plan.choices, kind)};
    if (!found.failure.empty()) return found;
    double sum = 0;
    for (Direction direction : kDirections) {
      for (const Step& step : make_program(plan, direction, 0).steps) {
        if (kernel_key(step).empty() || step.chunk > 0) continue;
        for (const Sweep& sweep : std::get<KernelStep>(step.work).sweeps) {
          found.kernel_ms[kernel_key(step)] += tile_ms(sweep.tile);
          sum += tile_ms(sweep.tile);
        }
      }
    }
    const auto library_axes = std::count(plan.choices.engines.begin(), plan.choices.engines.end(), Engine::cufft);
    found.ms = (sum + 4.0 * static_cast<double>(library_axes)) * structure_cost(plan.choices);
    return found;
  }
};

class Searching : public testing::Test {
 protected:
  Blueprint plan_with(Choices choices) const {
    choices.factors = factors;
    return make_blueprint(problem, {.ranks = 4}, choices);
  }

  SearchResult run(Choices fixed = {}, const std::optional<Choices>& start = {}) {
    fixed.factors = factors;
    return search(plan_with(fixed), plan_with(start.value_or(fixed)), fixed, machine, [](const SearchResult&) {});
  }

  Problem problem{.shape = {64, 48, 60}};
  std::map<std::string, Factoring> factors = kWholeAxes.factors;
  MadeUpMachine machine;
};

TEST_F(Searching, FindsOtherFactors) {
  factors.clear();
  problem.shape = {16384, 16384};
  const Choices usual = plan_with({}).choices;
  machine.structure_cost = [&](const Choices& choices) { return choices.factors == usual.factors ? 10 : 1; };
  const Choices winner = run({.grid = {4}, .engines = {Engine::generated}}).winner.choices;
  EXPECT_FALSE(winner.factors.empty());
  EXPECT_NE(winner.factors, usual.factors);
}

TEST_F(Searching, FindsABetterStructureAndThenItsTiles) {
  machine.structure_cost = [](const Choices& choices) { return choices.grid == std::vector{2, 2} ? 0.8 : 1; };
  machine.tile_ms = [](const Tile& tile) { return tile.lines == 8 ? 0.9 : 1; };
  const SearchResult result = run();
  ASSERT_EQ(plan_with({}).choices.grid, std::vector{4});
  EXPECT_EQ(result.winner.choices.grid, (std::vector{2, 2}));
  for (const auto& [key, tile] : result.winner.choices.tiles) EXPECT_EQ(tile.lines, 8) << key;
  EXPECT_NEAR(result.ms, 0.8 * 0.9 * 6, 1e-9);
  EXPECT_LE(count(machine.probed), machine.most_probes + 1);
  EXPECT_EQ(machine.probed.back().second, Probe::check);
}

TEST_F(Searching, AlsoFindsTheBestPlanWithTheDefaultsBoxes) {
  machine.structure_cost = [](const Choices& choices) { return choices.grid == std::vector{2, 2} ? 0.5 : 1; };
  machine.tile_ms = [](const Tile& tile) { return tile.lines == 8 ? 0.9 : 1; };
  const SearchResult result = run();
  EXPECT_EQ(result.winner.choices.grid, (std::vector{2, 2}));
  ASSERT_TRUE(result.best_in_same_boxes);
  EXPECT_EQ(result.best_in_same_boxes->plan.choices.grid, std::vector{4});
  EXPECT_NEAR(result.best_in_same_boxes->ms, 0.9 * 6, 1e-9);
  EXPECT_TRUE(result.is_cut_short && result.has_searched());
}

TEST_F(Searching, KeepsTheDefaultUnlessAnotherIsClearlyFaster) {
  machine.structure_cost = [](const Choices& choices) { return choices.grid == std::vector{2, 2} ? 0.995 : 1; };
  const SearchResult result = run();
  EXPECT_EQ(to_json(result.winner.choices), to_json(plan_with({}).choices));
  EXPECT_EQ(result.ms, result.default_ms);
}

TEST_F(Searching, NeverTriesWhatTheCallerRuledOut) {
  machine.tile_ms = [](const Tile& tile) { return 1.0 / tile.lines; };
  const Choices usual = plan_with({}).choices;
  const Choices fixed{.grid = {4},
                      .transport = Transport::peer,
                      .engines = {Engine::generated, Engine::automatic, Engine::generated},
                      .row_alignment = 1,
                      .plane_lead = 0,
                      .tiles = {{"forward.0", usual.tiles.at("forward.0")}}};
  const SearchResult result = run(fixed);
  EXPECT_LT(result.ms, result.default_ms);
  for (const auto& [choices, kind] : machine.probed) EXPECT_TRUE(respects(choices, fixed)) << to_json(choices);

  machine.probed.clear();
  problem.decomposition = pencil;
  run();
  for (const auto& [choices, kind] : machine.probed) EXPECT_EQ(choices.grid, (std::vector{2, 2}));
}

TEST_F(Searching, PassesOverCandidatesThatFailOrAreWrong) {
  machine.structure_cost = [](const Choices& choices) { return choices.grid == std::vector{4} ? 1 : 0.5; };
  machine.failure = [](const Choices& choices, Probe kind) {
    if (choices.grid == std::vector{2, 2}) return "out of memory";
    return kind == Probe::check && choices.grid != std::vector{4} ? "wrong" : "";
  };
  const SearchResult result = run();
  EXPECT_EQ(result.winner.choices.grid, std::vector{4});
  for (const char* reason : {"out of memory", "wrong"}) {
    EXPECT_TRUE(std::any_of(result.candidates.begin(), result.candidates.end(), [&](const Candidate& candidate) {
      return candidate.failure == reason;
    })) << reason;
  }
}

TEST_F(Searching, PassesOverAFinalistThatFailsWhenTimedAgain) {
  machine.structure_cost = [](const Choices& choices) { return choices.grid == std::vector{2, 2} ? 0.5 : 1; };
  machine.failure = [this](const Choices& choices, Probe kind) {
    const auto is_same = [&](const auto& earlier) {
      return earlier.second == kind && to_json(earlier.first) == to_json(choices);
    };
    const bool is_again = std::count_if(machine.probed.begin(), machine.probed.end(), is_same) > 1;
    return kind == Probe::plan && is_again && choices.grid == std::vector{2, 2} ? "out of memory" : "";
  };
  const SearchResult result = run();
  EXPECT_NE(result.winner.choices.grid, (std::vector{2, 2}));
  EXPECT_EQ(result.ms, 6);
}

TEST_F(Searching, FindsAPlanWhereTheDefaultDoesNotFit) {
  machine.failure = [](const Choices& choices, Probe) { return choices.grid == std::vector{4} ? "out of memory" : ""; };
  EXPECT_NE(run().winner.choices.grid, std::vector{4});
  machine.failure = [](const Choices&, Probe) { return "out of memory"; };
  EXPECT_TRUE(throws<DeviceError>([&] { run(); }, {"no plan", "out of memory"}));
}

TEST_F(Searching, LeavesAPoorStartBehind) {
  const Choices poor{.grid = {1, 4}, .transport = Transport::copy, .engines = {Engine::cufft}};
  const SearchResult result = run({}, poor);
  EXPECT_TRUE(respects(result.candidates.front().plan.choices, poor));
  EXPECT_LE(result.ms, result.default_ms);
}

TEST_F(Searching, WithNoTimeStillGivesACheckedDefault) {
  machine.most_probes = 0;
  const SearchResult result = run();
  EXPECT_FALSE(result.has_searched());
  ASSERT_EQ(machine.probed.size(), 2U);
  EXPECT_EQ(machine.probed[1].second, Probe::check);
  EXPECT_EQ(to_json(result.winner.choices), to_json(plan_with({}).choices));
}

TEST_F(Searching, EndsWhenNothingIsLeftToTry) {
  problem = {.shape = {2, 3}};
  machine.most_probes = 1'000'000;
  EXPECT_FALSE(run().is_cut_short);
  EXPECT_LT(machine.probed.size(), 2'000U);
}

TEST_F(Searching, LetsTheModelRuleOutSlowPlans) {
  problem.shape = {512, 512, 512};
  machine.most_probes = 40;
  EXPECT_GT(run().pruned, 0);
  for (const auto& [choices, kind] : machine.probed) EXPECT_NE(choices.transport, Transport::copy);
}

}  // namespace
}  // namespace wefft::test
