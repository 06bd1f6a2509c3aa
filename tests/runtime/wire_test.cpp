// Narrow wire formats: their error, their range, and that every kind of kernel converts them.
#include <cmath>
#include <limits>

#include "planner/problem/accuracy.hpp"
#include "planner/problem/names.hpp"
#include "tests/runtime/common.hpp"

namespace wefft::test {
namespace {

class NarrowWires : public BackendTest {
 protected:
  static Problem pencils(Wire wire, Precision precision = f64) {
    return {
        .shape = {12, 10, 16}, .kind = r2c, .precision = precision, .batch = 2, .decomposition = {2, 2}, .wire = wire};
  }

  /// Of the first batch member, on random data of that magnitude.
  static double error_of(const Context& context, Plan& plan, const Problem& problem, Direction direction,
                         double magnitude = 1) {
    Field source = random_source(problem, direction, 1);
    // By a power of two, so that the values stay exact.
    for (Exact& value : source.values) value *= std::exp2l(std::round(std::log2(magnitude)));
    Trial trial(context, plan, problem, direction, source);
    trial.run(plan);
    EXPECT_TRUE(trial.target().guards_are_intact());
    return trial.errors()[0];
  }
};
WEFFT_TEST_ON(kEachDeviceAndEngine, NarrowWires);

TEST_P(NarrowWires, LoseAboutWhatTheirBitsPredict) {
  const Context context = make_context(4);
  for (const auto& [wire, least] : {std::pair{Wire::f32, 1e-8}, {Wire::bf16, 1e-3}, {Wire::scaled16, 2e-4}}) {
    const Problem problem = pencils(wire);
    Plan plan(context, problem, options());
    for (Direction direction : kDirections) {
      const double error = error_of(context, plan, problem, direction);
      EXPECT_GT(error, least) << name_of(wire);
      EXPECT_LT(error, wefft::error_bound(problem)) << name_of(wire);
    }
  }
}

TEST_P(NarrowWires, ScaledValuesKeepTheirAccuracyAtAnyMagnitude) {
  const Context context = make_context(4);
  for (Precision precision : {f32, f64}) {
    const Problem problem = pencils(Wire::scaled16, precision);
    Plan plan(context, problem, options());
    for (double magnitude : {1e30, 1e-30, precision == f64 ? 1e70 : 1e4, precision == f64 ? 1e-70 : 1e-4}) {
      for (Direction direction : kDirections) {
        EXPECT_LT(error_of(context, plan, problem, direction, magnitude), wefft::error_bound(problem)) << magnitude;
      }
    }
  }
}

TEST_P(NarrowWires, ValuesOutOfRangeSpoilOnlyTheirOwnMember) {
  const Context context = make_context(4);
  for (Wire wire : {Wire::f32, Wire::bf16, Wire::scaled16}) {
    const Problem problem = pencils(wire);
    Plan plan(context, problem, options());
    for (double bad : {std::numeric_limits<double>::quiet_NaN(), 1e100}) {
      Field source = random_source(problem, Direction::forward, 1);
      source.values.back() = bad;
      Trial trial(context, plan, problem, Direction::forward, source);
      trial.run(plan);
      EXPECT_LT(trial.errors()[0], wefft::error_bound(problem)) << name_of(wire);
      EXPECT_FALSE(std::isfinite(std::abs(trial.result().values.back()))) << name_of(wire);
    }
  }
}

TEST_P(NarrowWires, CarryRealDataAndFinalExchanges) {
  const Context context = local_context(GetParam().device, 3, {.machine = R"({"ranks_per_node": 2})"});
  // The real axis is split at first, and the result goes back to that split.
  Problem problem{.shape = {12, 20}, .kind = {r2c, Kind::none}, .output_distribution = OutputDistribution::input};
  for (Wire wire : {Wire::bf16, Wire::scaled16}) {
    problem.wire = wire;
    PlanOptions chunked = options();
    chunked.choices = R"({"chunks": 2})";
    Plan plan(context, problem, chunked);
    for (Direction direction : kDirections) {
      EXPECT_LT(error_of(context, plan, problem, direction), wefft::error_bound(problem)) << name_of(wire);
    }
  }
}

}  // namespace
}  // namespace wefft::test
