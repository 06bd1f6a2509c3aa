// Round trips whose operators' kernel also has a factor of the axis before.
#include <fmt/format.h>

#include "planner/model/cost.hpp"
#include "planner/model/variations.hpp"
#include "planner/planner.hpp"
#include "planner/problem/choices_json.hpp"
#include "runtime/plan/state.hpp"
#include "tests/pipelines/pipeline_trial.hpp"

namespace wefft::test {
namespace {

class OuterLegs : public BackendTest {
 protected:
  // It tries the model's tiles, and then a cluster of each of these sizes.
  void expect_legs_right(const Problem& problem, const Factoring& there, const std::vector<int>& clusters = {}) {
    const Context context = make_context(1);
    const Machine& machine = detail::Access::state(context)->machine;
    const bool starts_forward = std::get<Direction>(problem.pipeline.front()) == Direction::forward;
    const Choices choices{.factors = {{starts_forward ? "0:forward" : "0:backward", there}}};
    std::vector<Choices> tried{choices};
    for (const auto& [key, options] : vary_tiles(make_blueprint(problem, machine, choices), choices)) {
      for (int blocks : clusters) {
        const auto is_wanted = [&](const KernelTiles& tiles) { return tiles.begin()->second.blocks == blocks; };
        const auto found = std::ranges::find_if(options, is_wanted);
        if (found != options.end() && key.ends_with(fmt::format("+{}", there.back().back().axis)))
          tried.emplace_back(choices).tiles = *found;
      }
    }
    if (most_cluster_blocks(machine.gpu) > 1) {
      EXPECT_EQ(tried.size(), 1 + clusters.size());
    }
    for (const Choices& one : tried) {
      Plan plan(context, problem, {.choices = to_json(one)});
      const Blueprint again = make_blueprint(problem, machine, parse_choices(plan.choices()));
      EXPECT_EQ(cost_of(make_program(again, Direction::forward, 0)).sweeps, 2 * count(there) - 1) << plan.describe();
      expect_right_pipeline(context, plan, problem);
    }
  }

  static inline const Operator kWithField{.ports = {{"f", Role::field, PortType::complex}}};
};
WEFFT_TEST_ON(kEachDevice, OuterLegs);

TEST_P(OuterLegs, GiveAConvolutionThreeSweeps) {
  expect_legs_right(round_trip({.shape = {48, 24, 20}, .kind = r2c}, Space::spectral, kWithField),
                    {{{2, 20}, {1, 6}}, {{1, 4}, {0, 48}}}, {2, 4});
  expect_legs_right(round_trip({.shape = {6, 20, 9}, .precision = f32, .batch = 3}, Space::spectral, kWithField),
                    {{{2, 9}, {1, 4}}, {{1, 5}, {0, 6}}}, {2});
}

TEST_P(OuterLegs, TakeAWholePlaneWithItsPadding) {
  expect_legs_right(round_trip({.shape = {10, 18}, .batch = 2, .pad = 2, .pad_in = PadIn::real_space}, Space::spectral),
                    {{{1, 36}, {0, 20}}}, {2});
}

TEST_P(OuterLegs, SurroundOperatorsInRealSpace) {
  const Operator outline{.ports = {{"f", Role::batch_field}, {"t", Role::table, PortType::real, 1, 1}}};
  expect_legs_right(round_trip({.shape = {5, 12, 40}, .batch = 2}, Space::real, outline),
                    {{{0, 5}, {1, 3}}, {{1, 4}, {2, 40}}}, {2});
}

TEST(OuterLegChoices, LeaveNoFactorsToTheWayBack) {
  const Problem problem = round_trip({.shape = {8, 12, 8}}, Space::spectral);
  const Choices choices{.factors = {{"0:forward", {{{1, 4}}, {{1, 3}, {0, 8}}}}, {"2:backward", {{{1, 6}}, {{1, 2}}}}}};
  EXPECT_THROW(make_blueprint(problem, {}, choices), BadRequest);
}

TEST(OuterLegChoices, AreTheModelsForALargeConvolutionAndTheTunerMayUndoThem) {
  const Problem problem = convolution({.shape = {512, 512, 512}, .kind = r2c, .precision = f32});
  const auto sweeps_of = [](const Blueprint& plan) {
    return cost_of(make_program(plan, Direction::forward, 0)).sweeps;
  };
  const Blueprint usual = make_blueprint(problem, {});
  EXPECT_EQ(sweeps_of(usual), 3);
  EXPECT_TRUE(
      std::ranges::any_of(vary_structure(usual, {}), [&](const Blueprint& other) { return sweeps_of(other) > 3; }));
  EXPECT_FALSE(vary_structure(usual, {.factors = usual.choices.factors}).empty());
}

}  // namespace
}  // namespace wefft::test
