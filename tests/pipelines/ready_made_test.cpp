// Convolution, derivatives and Poisson against their definitions and closed forms.
#include <cmath>
#include <numbers>
#include <numeric>

#include "tests/pipelines/arrays.hpp"

namespace wefft::test {
namespace {

constexpr long double kPi = std::numbers::pi_v<long double>;

class ReadyMade : public BackendTest {
 protected:
  static double error_of_solving(const Problem& grid, const Domain& domain, const Field& f, const Field& u) {
    const Context context = make_context(4);
    Poisson poisson(context, grid, domain);
    Array<std::byte> solution = poisson.plan().make_output<std::byte>();
    const Array<std::byte> source = input_with(context, poisson.plan(), f);
    poisson.solve(source, solution);
    return error_in(context, poisson.plan(), solution, u);
  }
};
WEFFT_TEST_ON(kEachDevice, ReadyMade);

TEST_P(ReadyMade, AConvolutionIsTheCyclicSum) {
  const Problem problem = uneven_pencils();
  const Field signal = random_source(problem, Direction::forward, 1);
  const Field kernel = random_source(problem, Direction::forward, 2);
  const Field expected = field_of(problem.shape, [&](const auto& i) {
    Exact sum = 0;
    for (int j = 0; j < 5 * 7 * 6; ++j) {
      sum += kernel.values[j] *
             signal.values[((i[0] + 5 - j / 42) % 5 * 7 + (i[1] + 7 - j / 6 % 7) % 7) * 6 + (i[2] + 6 - j % 6) % 6];
    }
    return sum;
  });
  const Context context = make_context(4);
  Plan transform(context, problem);
  Plan plan(context, convolution(problem));
  auto spectrum = plan.make_array<Complex>("kernel");
  const Array<std::byte> samples = input_with(context, transform, kernel);
  transform.forward(samples, spectrum);
  EXPECT_LE(error_of_run(context, plan, signal, expected, {{"kernel", spectrum}}), 1e-14);
}

TEST_P(ReadyMade, DerivativesOfAWaveAreExact) {
  const Problem problem{.shape = {8, 6, 9}, .kind = {Kind::dct2, c2c, r2c}};
  const std::vector<double> lengths{2, 3, 0.5};
  const std::vector<std::vector<int>> all_orders{{0, 0, 0}, {0, 1, 0}, {2, 0, 1}, {0, 1, 1}, {0, 3, 0}, {2, 2, 0}};
  const std::array<long double, 3> k{3 * kPi / 2, -2 * 2 * kPi / 3, 4 * 2 * kPi / 0.5};
  // Each derivative is a quarter of a turn. The zigzag is the Nyquist mode, which has only even ones.
  const auto wave = [&](const std::vector<int>& orders) {
    return field_of(problem.shape, [&](const auto& i) {
      const long double across = std::pow(k[0], orders[0]) * std::cos(k[0] * (i[0] + 0.5L) / 4 + orders[0] * kPi / 2);
      const long double zigzag =
          orders[2] > 0 ? 0 : std::pow(2 * kPi, orders[1]) * std::cos(kPi * i[1] + orders[1] * kPi / 2);
      return across * (zigzag + std::pow(k[1], orders[1]) * std::pow(k[2], orders[2]) *
                                    std::sin(k[1] * i[1] / 2 + k[2] * i[2] / 18 + (orders[1] + orders[2]) * kPi / 2));
    });
  };
  Field expected(0, problem.shape);
  for (const std::vector<int>& orders : all_orders) {
    std::ranges::copy(wave(orders).values, std::back_inserter(expected.values));
    ++expected.batch;
  }
  const Context context = make_context(2);
  Plan plan(context, derivatives(problem, lengths, all_orders));
  EXPECT_LE(error_of_run(context, plan, wave({0, 0, 0}), expected), 1e-13);
}

TEST_P(ReadyMade, OddDerivativesHaveTheNyquistModeThatPaddingKeeps) {
  const Problem problem{.shape = {4}, .kind = r2c, .padded_shape = {12}, .nyquist = Nyquist::keep};
  const Field u = field_of({12}, [](const auto& i) { return std::cos(kPi * i[0] / 3); });
  const Field expected = field_of({12}, [](const auto& i) { return -2 * std::sin(kPi * i[0] / 3); });
  const Context context = make_context(1);
  Plan plan(context, derivatives(problem, {2 * std::numbers::pi}, {{1}}));
  EXPECT_LE(error_of_run(context, plan, u, expected), 1e-13);
}

TEST_P(ReadyMade, PoissonInvertsAWaveWithEachBoundary) {
  const Problem grid{.shape = {8, 6, 10}};
  const Field u = field_of(grid.shape, [](const auto& i) {
    return std::sin(2 * kPi * i[0] / 8 + 1) * std::cos(3 * kPi * (i[1] + 0.5L) / 6) *
           std::sin(2 * kPi * (i[2] + 0.5L) / 10);
  });
  Field f = u;
  for (Exact& value : f.values) value *= -kPi * kPi * (4 + 9 / 4.0L + 4 / 9.0L);
  const Domain domain{{1, 2, 3}, {Boundary::periodic, Boundary::neumann, Boundary::dirichlet}};
  EXPECT_LE(error_of_solving(grid, domain, f, u), 1e-14);
}

TEST_P(ReadyMade, NeitherTheUnitOfLengthNorTheNormMatters) {
  constexpr double kLength = 3e24;
  const Problem grid{.shape = {4, 6}, .kind = r2c, .precision = f32, .norm = Norm::none};
  const auto wave = [&](long double height) {
    return field_of(grid.shape, [&](const auto& i) { return height * std::sin(2 * kPi * i[1] / 6 + 1); });
  };
  const Field u = wave(1e20L);
  const Field f = wave(-1e20L * std::pow(2 * kPi / kLength, 2));
  EXPECT_LE(error_of_solving(grid, {{kLength}}, f, u), 1e-6);
  const Context context = make_context(2);
  Plan plan(context, derivatives(grid, {kLength}, {{0, 2}}));
  EXPECT_LE(error_of_run(context, plan, u, f), 2e-6);
}

TEST_P(ReadyMade, PoissonInvertsFiniteDifferencesAndIgnoresTheMean) {
  const Problem grid{.shape = {7, 6}, .input = {.order = fortran_order}};
  for (Boundary wall : {Boundary::neumann, Boundary::dirichlet}) {
    Field u = random_source({.shape = grid.shape, .kind = r2c}, Direction::forward, 5);
    const Exact mean = std::accumulate(u.values.begin(), u.values.end(), Exact()) / 42.0L;
    for (Exact& value : u.values) value -= mean;
    const auto at = [&](std::int64_t i, std::int64_t j) {
      const long double sign = (i < 0 || i > 6) && wall == Boundary::dirichlet ? -1 : 1;
      return sign * u.values[std::clamp<std::int64_t>(i, 0, 6) * 6 + (j + 6) % 6];
    };
    const Field f = field_of(grid.shape, [&](const auto& p) {
      const Exact twice = 2.0L * at(p[0], p[1]);
      return (at(p[0] - 1, p[1]) + at(p[0] + 1, p[1]) - twice) +
             (at(p[0], p[1] - 1) + at(p[0], p[1] + 1) - twice) * 4.0L + (wall == Boundary::neumann ? 5.0L : 0);
    });
    EXPECT_LE(error_of_solving(grid, {{7, 3}, {wall, Boundary::periodic}, true}, f, u), 1e-13);
  }
}

TEST_P(ReadyMade, PoissonInFreeSpaceGivesAGaussiansPotential) {
  const Problem grid{.shape = {32, 36, 30}};
  constexpr long double kWidth = 0.4;
  const auto radius = [](const auto& i) {
    return std::hypot(i[0] / 8.0L - 1.93L, i[1] / 8.0L - 2.3L, i[2] / 7.5L - 1.9L);
  };
  const Field f = field_of(grid.shape, [&](const auto& i) {
    return std::exp(-std::pow(radius(i) / kWidth, 2)) / std::pow(std::sqrt(kPi) * kWidth, 3);
  });
  const Field u =
      field_of(grid.shape, [&](const auto& i) { return -std::erf(radius(i) / kWidth) / (4 * kPi * radius(i)); });
  // The Gaussian is 1e-10 of its peak at the faces and at the Nyquist modes.
  EXPECT_LE(error_of_solving(grid, {{4, 4.5, 4}, {Boundary::free}}, f, u), 1e-10);
}

TEST(ReadyMadeRefusals, NameTheCause) {
  const Problem cube{.shape = {4, 4, 4}, .kind = {Kind::dct2, Kind::none, r2c}};
  EXPECT_TRUE(throws<BadRequest>([&] { derivatives(cube, {1}, {{1, 0, 0}}); }, {"axis 0", "order 1"}));
  EXPECT_TRUE(throws<BadRequest>([&] { derivatives(cube, {1}, {{0, 2, 0}}); }, {"axis 1"}));
  EXPECT_TRUE(throws<BadRequest>([&] { derivatives(cube, {1}, {{2}}); }, {"each of the 3 axes"}));
  EXPECT_TRUE(throws<BadRequest>([&] { derivatives(cube, {1, 1}, {{2, 0, 0}}); }, {"2 lengths"}));
  EXPECT_TRUE(throws<BadRequest>([&] { derivatives(cube, {0}, {{2, 0, 0}}); }, {"above 0"}));
  EXPECT_TRUE(throws<BadRequest>([&] { convolution(convolution(cube)); }, {"one already"}));
  EXPECT_TRUE(throws<BadRequest>(
      [] {
        convolution({.shape = {4, 4}, .kind = Kind::dct2}, PortType::complex);
      },
      {"real"}));
}

TEST_P(ReadyMade, PoissonRefusesWhatItCannotSolve) {
  const Problem grid{.shape = {4, 4, 4}};
  const Domain half_open{{1}, {Boundary::free, Boundary::periodic, Boundary::free}};
  EXPECT_TRUE(throws<Unsupported>([&] { Poisson(make_context(1), grid, half_open); }, {"all of which are free"}));
  EXPECT_TRUE(throws<BadRequest>([&] { Poisson(make_context(1), grid, {}); }, {"0 lengths"}));
}

}  // namespace
}  // namespace wefft::test
