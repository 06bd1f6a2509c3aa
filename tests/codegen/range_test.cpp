// Transforms at both ends of the range of their numbers.
#include <cmath>
#include <limits>
#include <numbers>

#include "tests/codegen/common.hpp"
#include "tests/pipelines/arrays.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

// A member of the batch for each: a constant, a spike, a wave and noise.
constexpr Index kPatterns = 4;

Field patterns(const Problem& problem, Direction direction) {
  Field field = random_source(problem, direction, 1);
  const Index points = field.points_per_member();
  for (Index n = 0; n < points; ++n) {
    field.values[n] = 1;
    field.values[points + n] = n == 0 ? 1 : 0;
    field.values[2 * points + n] =
        std::cos(6 * std::numbers::pi * static_cast<double>(n) / static_cast<double>(points));
  }
  return field;
}

long double largest_in(const Field& field, Index member) {
  long double largest = 0;
  for (Index n = 0; n < field.points_per_member(); ++n) {
    largest = std::max(largest, std::abs(field.values[member * field.points_per_member() + n]));
  }
  return largest;
}

class Range : public BackendTest {
 protected:
  // The small values are `margin` times the smallest normal number.
  static void expect_whole_range(Problem problem, int ranks = 1, const Choices& choices = {}, long double margin = 4,
                                 Index shared_bytes = 0) {
    problem.precision = f32;
    problem.batch = kPatterns;
    const Context context = make_context(ranks);
    if (shared_bytes > 0) detail::Access::state(context)->machine.gpu.shared_bytes_per_block = shared_bytes;
    Plan plan(context, problem, {.engine = Engine::generated, .choices = to_json(choices)});
    for (Direction direction : kDirections) {
      const Field result = reference_dft(problem, direction, patterns(problem, direction));
      for (bool is_large : {true, false}) {
        Field source = patterns(problem, direction);
        for (Index member = 0; member < kPatterns; ++member) {
          const std::pair sizes{largest_in(source, member), largest_in(result, member)};
          // A complex number's parts can be smaller than it is by the root of 2.
          const long double factor =
              is_large ? 0.7L * std::numeric_limits<float>::max() / std::max(sizes.first, sizes.second)
                       : margin * std::numeric_limits<float>::min() / std::min(sizes.first, sizes.second);
          for (Index n = 0; n < source.points_per_member(); ++n) {
            Exact& value = source.values[member * source.points_per_member() + n];
            value = std::complex<float>(value * factor);
          }
        }
        SCOPED_TRACE(is_large ? "large" : "small");
        Trial trial(context, plan, problem, direction, source);
        trial.run(plan);
        trial.expect_right();
      }
    }
  }
};
WEFFT_TEST_ON(kEachDevice, Range);

TEST_P(Range, TheSumOfARealLineMayFillIt) {
  const Problem problem{.shape = {64}, .kind = r2c, .precision = f32, .batch = kPatterns};
  const Context context = make_context(1);
  Plan plan(context, problem);
  for (float value : {4e36F, std::numeric_limits<float>::denorm_min()}) {
    Trial trial(context, plan, problem, Direction::forward, Field(kPatterns, {64}, value));
    trial.run(plan);
    EXPECT_EQ(trial.result().values.front(), Exact(64.0L * value));
  }
}

TEST_P(Range, TheScalingPrecedesCufft) {
  const Context context = make_context(1);
  for (Kind kind : {c2c, r2c}) {
    for (bool in_place : {false, true}) {
      const Problem problem{.shape = {17}, .kind = kind, .precision = f32, .norm = Norm::forward, .in_place = in_place};
      Plan plan(context, problem, {.engine = Engine::cufft});
      for (float value : {1e38F, 1e-30F}) {
        Trial trial(context, plan, problem, Direction::forward, Field(1, {17}, value));
        trial.run(plan);
        trial.expect_right();
      }
    }
  }
}

TEST_P(Range, TheScalingPrecedesAHugePrime) {
  const Context context = make_context(1);
  const Problem problem{.shape = {kPrimeBeyondBlocks, 2}, .precision = f32};
  Plan plan(context, problem);
  Field spike(1, problem.shape);
  spike.values.front() = 1e38F;
  const Layouts from = source_layouts(context, plan, Direction::backward);
  const Layouts to = target_layouts(context, plan, Direction::backward);
  GuardedArray source(context, {from.front().bytes()});
  GuardedArray target(context, {to.front().bytes()});
  source.scatter(Field(1, problem.shape, 1e38F), from);
  const Arguments arguments{source.data(), target.data()};
  plan.execute(Direction::backward, {&arguments, 1});
  expect_close(target.gather(to, 1), spike, to);
}

// The operator comes after the transform in one kernel, or in the kernel of its last axis.
TEST_P(Range, TheScalingOfAPipelinePrecedesItsTransform) {
  const Context context = make_context(1);
  for (const Extents& shape : {Extents{64}, Extents{16, 12}}) {
    Plan plan(context,
              {.shape = shape, .precision = f32, .norm = Norm::forward, .pipeline = {Direction::forward, Operator{}}});
    Field mean(1, shape);
    mean.values.front() = 1e38F;
    EXPECT_LE(error_of_run(context, plan, Field(1, shape, 1e38F), mean), 1e-6);
  }
}

TEST_P(Range, OfRealLines) { expect_whole_range({.shape = {64}, .kind = r2c}); }

TEST_P(Range, OfComplexLinesInSeveralStages) { expect_whole_range({.shape = {360}, .norm = Norm::forward}); }

TEST_P(Range, OfHalfComplexLines) { expect_whole_range({.shape = {48}, .kind = Kind::halfcomplex}); }

TEST_P(Range, OfCosines) { expect_whole_range({.shape = {48}, .kind = Kind::dct2, .norm = Norm::ortho}); }

TEST_P(Range, OfConvolutions) {
  expect_whole_range({.shape = {37}}, 1, {}, 4 * 37);
  expect_whole_range({.shape = {83}, .kind = r2c, .norm = Norm::forward}, 1, {}, 4 * 83);
}

TEST_P(Range, OfConvolutionsInSeveralKernels) {
  expect_whole_range({.shape = {83}}, 1, {}, 16 * 83, 512);
  expect_whole_range({.shape = {83}, .kind = r2c, .norm = Norm::forward}, 1, {}, 16 * 83, 512);
}

TEST_P(Range, OfFactors) {
  for (const Factoring& factors : {Factoring{{{0, 8}}, {{0, 8}}}, Factoring{{{0, 8}, {0, 8}}}})
    expect_whole_range({.shape = {64}}, 1, {.factors = {{"forward", factors}, {"backward", factors}}}, 4 * 8);
}

TEST_P(Range, OfFoldedRealLines) { expect_whole_range({.shape = {16}, .kind = r2c}, 2); }

}  // namespace
}  // namespace wefft::test
