// 1-D transforms against the reference.
#include "runtime/measure/plan_arrays.hpp"
#include "tests/pipelines/arrays.hpp"
#include "tests/pipelines/pipeline_trial.hpp"

namespace wefft::test {
namespace {

class OneAxis : public BackendTest {
 protected:
  // The direct sums would take too long, so this is against an FFT in long double.
  static void expect_accurate(const Problem& problem, int ranks) {
    Plan plan(make_context(ranks), problem);
    PlanArrays arrays(plan);
    for (Direction direction : kDirections) EXPECT_LE(arrays.error_of(direction), error_bound(problem.precision));
  }
};
WEFFT_TEST_ON(kEachDevice, OneAxis);

TEST_P(OneAxis, OneRankFoldsALineWithAnyTwoEngines) {
  const Problem problem{.shape = {60}, .batch = 2, .norm = Norm::ortho};
  for (const char* engines : {R"(["generated", "cufft"])", R"(["cufft", "generated"])"}) {
    expect_right(make_context(1), problem, {.choices = fmt::format(R"({{"engines": {}}})", engines)});
  }
}

TEST_P(OneAxis, ALongLineIsAccurate) { expect_accurate({.shape = {1 << 16}, .precision = f32}, 1); }

// The half spectrum is not Hermitian, and all that lies past its end is NaN.
TEST_P(OneAxis, RealLinesOfOddAndEvenLengthGiveNumPysResult) {
  for (Index length : {7 * 9, 6 * 9}) {
    const Problem problem{.shape = {length}, .kind = r2c, .batch = 2, .in_place = true};
    expect_right(make_context(3), problem);
  }
}

TEST_P(OneAxis, AFoldedPlanMakesTheKernelOfAConvolution) {
  constexpr int kLength = 7 * 9;
  const Problem problem{.shape = {kLength}, .kind = r2c};
  const Field signal = random_source(problem, Direction::forward, 1);
  const Field kernel = random_source(problem, Direction::forward, 2);
  const Field expected = field_of(problem.shape, [&](const auto& i) {
    Exact sum = 0;
    for (int j = 0; j < kLength; ++j) sum += kernel.values[j] * signal.values[(i[0] + kLength - j) % kLength];
    return sum;
  });
  const Context context = make_context(3);
  Plan transform(context, problem);
  Plan plan(context, convolution(problem));
  auto spectrum = plan.make_array<Complex>("kernel");
  const Array<std::byte> samples = input_with(context, transform, kernel);
  transform.forward(samples, spectrum);
  EXPECT_LE(error_of_run(context, plan, signal, expected, {{"kernel", spectrum}}), 1e-14);
}

// The operators of a trial depend on their indices and wavenumbers, and on each port.
TEST_P(OneAxis, OperatorsOnAFoldSeeTheLine) {
  const std::vector<Port> ports{{"table", Role::table, PortType::real, 2}, {"energy", Role::sum}};
  std::vector<Port> with_fields = ports;
  with_fields.insert(with_fields.end(),
                     {{"field", Role::batch_field, PortType::complex}, {"density", Role::batch_sum}});
  const Problem real_line{.shape = {6 * 9}, .kind = r2c, .batch = 2};
  expect_right_pipeline(make_context(3), round_trip(real_line, Space::spectral, {.ports = ports}));
  expect_right_pipeline(make_context(3), round_trip(real_line, Space::spectral, {.inputs = 2, .ports = with_fields}));
  expect_right_pipeline(make_context(2), round_trip(real_line, Space::real, {.outputs = 2, .ports = ports}));
  expect_right_pipeline(make_context(4), round_trip({.shape = {35}}, Space::spectral, {.ports = ports}));
}

class LongAxis : public OneAxis {};
constexpr Backend kLongAxisDevice[] = {{Device::gpu}};
WEFFT_TEST_ON(kLongAxisDevice, LongAxis);

TEST_P(LongAxis, IsAccurateOnOneRankAndOnSeveral) {
  for (Precision precision : {f32, f64}) {
    expect_accurate({.shape = {1 << 22}, .precision = precision}, 1);
    expect_accurate({.shape = {1 << 22}, .kind = r2c, .precision = precision}, 4);
    expect_accurate({.shape = {1009 * 512}, .precision = precision, .batch = 2, .in_place = true}, 3);
  }
}

}  // namespace
}  // namespace wefft::test
