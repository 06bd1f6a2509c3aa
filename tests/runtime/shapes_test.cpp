// Shapes and splits that have tripped other FFT libraries. `expect_right` feeds c2r a spectrum that is not Hermitian,
// passes null for empty blocks, and surrounds exact-size arrays with guards.
#include "tests/runtime/common.hpp"

namespace wefft::test {
namespace {

class Shapes : public BackendTest {};
WEFFT_TEST_ON(kEachDeviceAndEngine, Shapes);

TEST_P(Shapes, UnevenSplit) { expect_right(make_context(4), uneven_pencils(), options()); }

TEST_P(Shapes, EmptyRankWithNullPointers) {
  const Context context = make_context(4);
  const Problem problem{.shape = {3, 5, 4}, .decomposition = slab};
  Plan plan(context, problem, options());
  EXPECT_EQ(plan.input_layout(3).bytes(), 0U);
  EXPECT_EQ(plan.make_input<Complex>().data(3), nullptr);
  expect_right(context, plan, problem);
}

// The last rank's real block is the larger one there, and is an odd number of values.
TEST_P(Shapes, InPlaceRoomIsWholeComplexValues) {
  const Context context = make_context(3);
  const Problem problem{.shape = {3, 3, 3}, .kind = {c2c, r2c, Kind::none}, .decomposition = slab, .in_place = true};
  Plan plan(context, problem, options());
  EXPECT_EQ(plan.output_layout(2).size(), 5U);
  Array<Complex> array = plan.make_output<Complex>();
  EXPECT_NO_THROW(plan.backward(array, array));
  expect_right(context, plan, problem);
}

TEST_P(Shapes, LargePrimeAxis) { expect_right(make_context(2), {.shape = {2, 2003}}, options()); }

TEST_P(Shapes, RanksThatAreEmptyOnlyInTheSpectrum) {
  expect_right(make_context(4), {.shape = {4, 4, 2}, .kind = r2c, .decomposition = {1, 4}}, options());
}

TEST_P(Shapes, AxesOfLengthOneOrTwo) {
  const Context context = make_context(4);
  expect_right(context, {.shape = {8, 8, 1}}, options());
  expect_right(context, {.shape = {16, 1, 8}, .kind = r2c}, options());
  expect_right(context, {.shape = {5, 5, 2}, .kind = r2c}, options());
}

TEST_P(Shapes, SinglePoint) { expect_right(make_context(2), {.shape = {1, 1}, .kind = r2c}, options()); }

// Both spectra are 4x4x4, so anything keyed on that shape would confuse the plans.
TEST_P(Shapes, EvenAndOddRealLengthsSideBySide) {
  const Context context = make_context(1);
  for (bool is_in_place : {false, true}) {
    const Problem even{.shape = {4, 4, 6}, .kind = r2c, .in_place = is_in_place};
    const Problem odd{.shape = {4, 4, 7}, .kind = r2c, .in_place = is_in_place};
    Plan even_plan(context, even, options());
    Plan odd_plan(context, odd, options());
    expect_right(context, even_plan, even);
    expect_right(context, odd_plan, odd);
  }
}

TEST_P(Shapes, LargePrimeRunAgain) {
  const Context context = make_context(2);
  const Problem problem{.shape = {131, 4, 4}};
  Plan plan(context, problem, options());
  for (Direction direction : kDirections) {
    Trial trial(context, plan, problem, direction);
    for (int run = 0; run < 3; ++run) {
      trial.reset();
      trial.run(plan);
      trial.expect_right();
    }
  }
}

TEST_P(Shapes, NoHiddenNeedForRoom) {
  const Problem problem{.shape = {6, 10, 14}, .kind = r2c, .precision = f32, .overwrite_source = true};
  expect_right(make_context(3), problem, options());
}

TEST_P(Shapes, PackedMessages) { expect_right(make_context(4), uneven_pencils(), options(Transport::copy)); }

// Each rank stores to more peers than a kernel's arguments have room for, in the last step too.
TEST_P(Shapes, DozensOfPeers) {
  const Problem problem{.shape = {40, 39}, .decomposition = slab, .output_distribution = OutputDistribution::input};
  expect_right(make_context(36), problem, options());
}

TEST_P(Shapes, ReportedChoicesRebuildThePlan) {
  const Context context = make_context(4);
  const Plan original(context, uneven_pencils(), options());
  Plan rebuilt(context, uneven_pencils(), {.choices = original.choices()});
  EXPECT_EQ(rebuilt.choices(), original.choices());
  expect_right(context, rebuilt, uneven_pencils());
}

}  // namespace
}  // namespace wefft::test
