// The generated engine and cuFFT, against each other and in one plan.
#include "tests/codegen/common.hpp"

namespace wefft::test {
namespace {

using Engines = BackendTest;

void expect_engines_agree(const Context& context, const Problem& problem) {
  Plan generated(context, problem, {.engine = Engine::generated});
  Plan library(context, problem, {.engine = Engine::cufft});
  for (Direction direction : kDirections) {
    SCOPED_TRACE(name_of(direction));
    const auto result_of = [&](Plan& plan) {
      Trial trial(context, plan, problem, direction);
      trial.run(plan);
      return trial.result();
    };
    expect_close(result_of(generated), result_of(library), target_layouts(context, generated, direction));
  }
}

TEST_P(Engines, AgreeOnComplexPencils) {
  expect_engines_agree(make_context(4), {.shape = {12, 70, 66}, .decomposition = {2, 2}});
}

TEST_P(Engines, AgreeOnABatchOfRealSlabs) {
  expect_engines_agree(make_context(3), {.shape = {52, 90}, .kind = r2c, .precision = f32, .batch = 3});
}

TEST_P(Engines, AgreeOnARealAxisThatIsStrided) {
  expect_engines_agree(make_context(1), {.shape = {45, 84, 6}, .kind = {c2c, r2c, Kind::none}});
}

TEST_P(Engines, AgreeOnLargePrimes) { expect_engines_agree(make_context(2), {.shape = {1009, 83}, .kind = r2c}); }

TEST_P(Engines, ShareAPlan) {
  const Context context = make_context(1);
  const Problem problem{.shape = {1009, 2, 2}};
  const Choices choices{.engines = {Engine::cufft, Engine::generated, Engine::generated}};
  Plan plan(context, problem, {.choices = to_json(choices)});
  EXPECT_EQ(blueprint_of(plan).choices.engines, choices.engines);
  expect_right(context, plan, problem);
}

WEFFT_TEST_ON(kEachDevice, Engines);

}  // namespace
}  // namespace wefft::test
