// What a signature becomes, and that each argument reaches its parameter.
#include <numbers>

#include "build_config.hpp"
#include "tests/extract/pipeline_runs.hpp"
#include "tests/extract/signature_cases.hpp"
#include "tests/support/errors.hpp"

namespace wefft::test {
namespace {

constexpr int kOwnLine = __LINE__ + 1;
WEFFT_OPERATOR double in_this_file(const op::Point<2>& /*at*/, double u, double offset) { return u + offset; }

Problem spectral_pipeline(const Operator& user) { return {.shape = {4, 6}, .pipeline = {user}}; }

template <class Real>
Problem heat_pipeline() {
  return {.shape = {8, 6},
          .kind = r2c,
          .precision = std::is_same_v<Real, float> ? f32 : f64,
          .pipeline = {Direction::forward, operator_of<signatures::Heat<Real>>(), Direction::backward}};
}

Problem norm_pipeline() {
  return {.shape = {4, 6}, .precision = f32, .pipeline = {operator_of<signatures::norm_of<float>>()}};
}

TEST(ExtractedSignature, HasParametersWithTheirDefaults) {
  const Operator made = operator_of<signatures::parameters>();
  EXPECT_EQ(made.name, "parameters");
  EXPECT_EQ(made.space, Space::spectral);
  const std::vector<Port> ports = {
      {.name = "medium", .type = PortType::structure, .type_name = "Medium", .bytes = sizeof(signatures::Medium)},
      {.name = "shift", .type = PortType::complex},
      {.name = "sign", .type = PortType::integer},
      {.name = "gain", .value = 0.5},
      {.name = "steps", .type = PortType::integer, .value = 3},
      {.name = "is_on", .type = PortType::integer, .value = 1}};
  EXPECT_EQ(made.ports, ports);
}

TEST(ExtractedSignature, HasFieldsAndArrays) {
  const Operator made = operator_of<signatures::arrays>();
  EXPECT_EQ(std::tuple(made.space, made.inputs, made.outputs), std::tuple(Space::real, 2, 3));
  const std::vector<Port> ports = {
      {.name = "window", .role = Role::table, .axis = 1}, {.name = "potential", .role = Role::field},
      {.name = "own", .role = Role::batch_field},         {.name = "energy", .role = Role::sum},
      {.name = "points", .role = Role::rank_sum},         {.name = "density", .role = Role::batch_sum}};
  EXPECT_EQ(made.ports, ports);
  EXPECT_EQ(operator_of<signatures::norm_of<float>>().outputs, 0);
}

TEST(ExtractedSignature, HasLines) {
  const Operator made = operator_of<signatures::reverse>();
  EXPECT_EQ(made.line_axis, 1);
  const std::vector<Port> ports = {{.name = "weights", .role = Role::table, .axis = 1},
                                   {.name = "copy", .role = Role::scratch}};
  EXPECT_EQ(made.ports, ports);
}

TEST(ExtractedSignature, HasAFunctionObjectsDataAsOnePort) {
  const std::vector<Port> ports = {
      {.name = "Heat", .type = PortType::structure, .type_name = "Heat", .bytes = sizeof(float)}};
  EXPECT_EQ(operator_of<signatures::Heat<float>>().ports, ports);
  EXPECT_TRUE(operator_of<signatures::Negate>().ports.empty());
}

class ExtractedOperator : public BackendTest {
 protected:
  template <class T>
  static Array<T> filled(Array<T> array, const std::vector<T>& values) {
    array.copy_from_host(values);
    return array;
  }

  // A sine wave decays by its own factor.
  template <class Real>
  static void expect_decay(double tolerance) {
    Plan plan(make_context(2), heat_pipeline<Real>());
    auto in = plan.make_input<Real>();
    auto out = plan.make_output<Real>();
    std::vector<Real> wave(in.size());
    for (std::size_t at = 0; at < wave.size(); ++at) wave[at] = std::sin(2 * std::numbers::pi * 2 * (at % 6) / 6);
    for (const int rank : {0, 1}) in.copy_from_host(wave, rank);
    for (const Real time : {1, 3}) {
      plan.run(in, out, {{"Heat", signatures::Heat<Real>(0.125, time)}});
      const std::vector<Real> found = out.to_host(1);
      for (std::size_t at = 0; at < wave.size(); ++at) {
        EXPECT_NEAR(found[at], wave[at] * std::exp(-0.125 * time * 4), tolerance);
      }
    }
  }
};
WEFFT_TEST_ON(kEachDevice, ExtractedOperator);

TEST_P(ExtractedOperator, IsAFunctionObjectBetweenTransforms) {
  expect_decay<double>(1e-14);
  expect_decay<float>(1e-6);
}

TEST_P(ExtractedOperator, GetsItsParameters) {
  using signatures::Complex;
  Plan plan(make_context(1), spectral_pipeline(operator_of<signatures::parameters>()));
  const auto in = filled(plan.make_input<Complex>(), std::vector(24, Complex(1, -2)));
  auto out = plan.make_output<Complex>();
  const signatures::Medium medium{3, 0.25, {1, 2}, {5, 6, 7}, {8, 9}};
  plan.run(in, out, {{"medium", medium}, {"shift", Complex(3, 4)}, {"sign", signatures::Sign::minus}, {"steps", 5}});
  const std::vector<Complex> found = out.to_host();
  const std::vector<std::int64_t> k = plan.output_layout().wavenumbers(0);
  for (int at = 0; at < 24; ++at) {
    const op::Mode<2> mode{{}, {static_cast<double>(k[at / 6]), 0}, 1};
    EXPECT_EQ(found[at], signatures::parameters(mode, {1, -2}, medium, {3, 4}, signatures::Sign::minus, 0.5F, 5));
  }
}

TEST_P(ExtractedOperator, GetsItsArraysAndAddsToItsSums) {
  Plan plan(make_context(1), real_pipeline(operator_of<signatures::arrays>()));
  const std::vector<double> u = samples(48), window = samples(6, 100), potential = samples(24, 200);
  const std::vector<double> own = samples(24, 300);
  auto out = plan.make_output<double>();
  auto energy = plan.make_array<double>("energy");
  auto points = plan.make_array<double>("points");
  auto density = plan.make_array<double>("density");
  const auto in = filled(plan.make_input<double>(), u);
  const auto window_table = plan.make_table("window", window);
  const auto potential_field = filled(plan.make_array<double>("potential"), potential);
  const auto own_field = filled(plan.make_array<double>("own"), own);
  plan.run(in, out,
           {{"window", window_table},
            {"potential", potential_field},
            {"own", own_field},
            {"energy", energy},
            {"points", points},
            {"density", density}});

  std::vector<double> expected(72);
  double expected_energy = 0;
  for (int at = 0; at < 24; ++at) {
    expected[at] = u[at] * window[at % 6];
    expected[24 + at] = u[24 + at] * potential[at];
    expected[48 + at] = own[at];
    expected_energy += u[at] * u[24 + at];
  }
  EXPECT_EQ(out.to_host(), expected);
  EXPECT_NEAR(energy.to_host().at(0), expected_energy, 1e-13);
  EXPECT_EQ(points.to_host().at(0), 24);
  EXPECT_EQ(density.to_host(), std::vector(u.begin(), u.begin() + 24));
}

TEST_P(ExtractedOperator, HasOnlyASum) {
  Plan plan(make_context(2), norm_pipeline());
  auto in = plan.make_input<std::complex<float>>();
  for (const int rank : {0, 1}) in.copy_from_host(std::vector(in.size(rank), std::complex<float>(3, 4)), rank);
  auto squares = plan.make_array<double>("squares");
  plan.run(in, nullptr, {{"squares", squares}});
  for (const int rank : {0, 1}) EXPECT_EQ(squares.to_host(rank).at(0), 24 * 25);
}

TEST_P(ExtractedOperator, WorksOnLinesBesideOthers) {
  Problem problem = real_pipeline(operator_of<signatures::reverse>());
  problem.pipeline.insert(problem.pipeline.end(), {operator_of<signatures::Negate>(), operator_of<in_this_file>()});
  Plan plan(make_context(1), problem);
  const std::vector<double> u = samples(24), weights = samples(6, 100);
  const auto in = filled(plan.make_input<double>(), u);
  const auto table = plan.make_table("weights", weights);
  auto out = plan.make_output<double>();
  plan.run(in, out, {{"weights", table}, {"offset", 2}});
  const std::vector<double> found = out.to_host();
  for (int at = 0; at < 24; ++at) EXPECT_NEAR(found[at], 2 - u[at / 6 * 6 + 5 - at % 6] * weights[at % 6], 1e-15);
}

TEST_P(ExtractedOperator, SaysAtItsOwnLineThatThePlanDoesNotSuitIt) {
  const auto refused = [](const Problem& problem, std::string_view phrase) {
    const std::string line = std::to_string(kOwnLine);
    const std::string place = "signature_test.cpp" + (GetParam().device == Device::cpu ? ":" + line : "(" + line);
    return throws<BadRequest>([&] { const Plan plan(make_context(1), problem); }, {place, phrase});
  };
  const std::vector<PipelineStage> stages = {operator_of<in_this_file>()};
  EXPECT_TRUE(refused({.shape = {4, 6}, .kind = r2c, .precision = f32, .pipeline = stages}, "the other precision"));
  EXPECT_TRUE(refused({.shape = {4, 6}, .pipeline = stages}, "takes real fields, and the plan has complex ones"));
  EXPECT_TRUE(refused({.shape = {4, 6, 2}, .kind = r2c, .pipeline = stages}, "is for 2 axes"));
}

TEST(ExtractedOperatorInNvrtc, CompilesWithEachKindOfArgument) {
  if (!WEFFT_HAVE_CUDA) GTEST_SKIP() << "this build has no NVRTC";
  for (const Problem& problem :
       {spectral_pipeline(operator_of<signatures::parameters>()), real_pipeline(operator_of<signatures::arrays>()),
        real_pipeline(operator_of<signatures::reverse>()), real_pipeline(operator_of<signatures::Negate>()),
        norm_pipeline(), heat_pipeline<float>()}) {
    EXPECT_GT(compile_for_gpu(problem), 0);
  }
}

TEST(ExtractedOperatorInNvrtc, HasItsErrorsAtTheUsersLine) {
  if (!WEFFT_HAVE_CUDA) GTEST_SKIP() << "this build has no NVRTC";
  const std::string place = "tests/extract/signature_test.cpp(" + std::to_string(kOwnLine) + ")";
  EXPECT_TRUE(throws<BadRequest>([] { compile_for_gpu(spectral_pipeline(operator_of<in_this_file>())); },
                                 {place, "takes real fields"}));

  // A fault in the copied text itself, such as only NVRTC might find.
  Operator damaged = operator_of<in_this_file>();
  damaged.declarations.replace(damaged.declarations.find("u + offset"), 1, "w");
  EXPECT_TRUE(throws<BadRequest>([&] { compile_for_gpu(real_pipeline(damaged)); }, {place, "\"w\" is undefined"}));
}

}  // namespace
}  // namespace wefft::test
