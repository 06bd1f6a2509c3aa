// The tests' reference against SciPy 1.17.
#include "tests/runtime/common.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

using Values = std::vector<Exact>;

Values transformed(const Problem& problem, Direction direction, const Values& source) {
  Field field(1, source_shape(problem, direction));
  field.values = source;
  return reference_dft(problem, direction, field).values;
}

void expect_values(const Values& actual, const Values& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t point = 0; point < expected.size(); ++point) {
    EXPECT_LT(std::abs(actual[point] - expected[point]), 1e-12) << "at point " << point;
  }
}

TEST(LayoutReference, EqualsScipysRealTransforms) {
  const Values line{1, 2, -3, 5, 7};
  const std::tuple<Kind, Norm, Values> cases[] = {
      {Kind::dct1, Norm::ortho, {4.8284271247462, -4.5, 6.1213203435596, -1.5, -2.1715728752538}},
      {Kind::dct2, Norm::backward, {24.0, -14.9393897092967, 14.6180339887499, -1.3470839297388, -12.3819660112501}},
      {Kind::dct3, Norm::ortho, {3.3420304101049, -4.8121475030747, 6.7717689158367, -0.28413009084, -2.7814537545272}},
      {Kind::dct4,
       Norm::forward,
       {0.8026749598783, -0.9582358806648, 1.9798989873223, -1.8195159738256, -0.0828162229549}},
      {Kind::dst1,
       Norm::forward,
       {1.1770296377485, -1.2990381056767, 1.8333333333333, -0.4330127018922, -0.8436963044152}},
      {Kind::dst2,
       Norm::ortho,
       {3.2478203797897, -4.0349910717837, 7.3587813380086, -2.4937616266647, -0.8944271909999}},
      {Kind::dst3, Norm::backward, {14.6256381946216, -9.3096944352439, 15.0, -5.1624415197557, -9.0977741496212}},
      {Kind::dst4,
       Norm::ortho,
       {6.5218473734646, -4.2445173247641, 3.5777087639997, 2.8207302594858, -2.5870949577145}},
      {Kind::halfcomplex, Norm::backward, {12.0, 2.1631189606246, -5.6631189606246, -4.6695258688989, 9.4575645998156}},
  };
  for (const auto& [kind, norm, spectrum] : cases) {
    SCOPED_TRACE(static_cast<int>(kind));
    const Problem problem{.shape = {1, 5}, .kind = {Kind::none, kind}, .norm = norm};
    expect_values(transformed(problem, Direction::forward, line), spectrum);
    expect_values(transformed(problem, Direction::backward, spectrum), line);
  }
}

TEST(LayoutReference, ResamplesAsScipyDoes) {
  for (Kind kind : {c2c, r2c, Kind::halfcomplex}) {
    const Problem coarse{.shape = {1, 4}, .kind = {Kind::none, kind}, .norm = Norm::forward};
    Problem fine = coarse;
    fine.pad = 1.5;
    fine.nyquist = Nyquist::split;
    expect_values(transformed(fine, Direction::backward, transformed(coarse, Direction::forward, {1, 2, -3, 5})),
                  {1.0, 2.0759618943233, 0.0759618943233, -3.0, 2.6740381056767, 4.6740381056767});
    expect_values(transformed(coarse, Direction::backward, transformed(fine, Direction::forward, {1, 2, -3, 5, 7, 4})),
                  {2.0, -1.1307682818044, 4.0, 5.7974349484711});
  }
}

TEST(LayoutReference, GivesHalfASphereItsPartners) {
  const Problem problem{
      .shape = {1, 4, 1}, .kind = r2c, .norm = Norm::forward, .sphere = Sphere{{{{0, -1, 0}}, {{0, 0, 0}}}}};
  expect_values(transformed(problem, Direction::backward, {{1, 2}, {3, 4}}), {5, 7, 1, -1});
  expect_values(transformed(problem, Direction::forward, {5, 7, 1, -1}), {{1, 2}, 3});
}

}  // namespace
}  // namespace wefft::test
