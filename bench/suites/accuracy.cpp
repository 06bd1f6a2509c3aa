#include "bench/suites/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <random>

#include "bench/baselines/baseline_kernels.hpp"
#include "planner/problem/accuracy.hpp"
#include "runtime/measure/precise_dft.hpp"
#include "runtime/measure/timer.hpp"
#include "runtime/plan/state.hpp"

namespace wefft::bench {
namespace {

constexpr Index kLengths[] = {2,    3,    4,    5,    7,    8,    11,   13,   16,   24,   32,   45,  49,  64,
                              81,   100,  121,  128,  169,  210,  256,  320,  343,  384,  512,  625, 768, 1001,
                              1024, 1331, 1536, 2048, 2187, 2197, 2401, 3003, 3125, 3840, 4095, 4096};
// With this many points, the error varies by about 1% with the data.
constexpr Index kFewestPoints = 8192;

// Every bit of the mantissa is random, or short sums would be exact.
template <class Real>
std::vector<std::complex<Real>> random_points(Index size) {
  std::mt19937_64 bits(1);
  std::normal_distribution<double> normal;
  std::vector<std::complex<Real>> points(size);
  for (auto& point : points) point = {static_cast<Real>(normal(bits)), static_cast<Real>(normal(bits))};
  return points;
}

PreciseLine transform_lines(const PreciseLine& lines, Index length) {
  PreciseLine spectra;
  for (auto line = lines.begin(); line != lines.end(); line += length)
    std::ranges::copy(direct_dft({line, line + length}, Direction::forward), std::back_inserter(spectra));
  return spectra;
}

double relative_error(const PreciseLine& actual, const PreciseLine& expected) {
  long double error = 0;
  long double reference = 0;
  for (std::size_t index = 0; index < expected.size(); ++index) {
    error += std::norm(actual[index] - expected[index]);
    reference += std::norm(expected[index]);
  }
  return static_cast<double>(std::sqrt(error / reference));
}

template <class Real>
Row compare_engines(const Context& alone, const Case& one) {
  using Complex = std::complex<Real>;
  const Index length = one.problem.shape.back();
  const std::vector<Complex> points = random_points<Real>(product(one.problem.shape));
  const PreciseLine expected = transform_lines({points.begin(), points.end()}, length);

  Plan generated(alone, one.problem, one.options);
  Plan library(alone, one.problem, {.engine = Engine::cufft});
  Array<Complex> input = generated.make_input<Complex>();
  Array<Complex> output = generated.make_output<Complex>();
  input.copy_from_host(points);
  const auto error_of = [&](Plan& plan) {
    output.copy_from_host(std::vector<Complex>(points.size()));
    plan.forward(input, output);
    const std::vector<Complex> result = output.to_host();
    return relative_error({result.begin(), result.end()}, expected);
  };
  const auto time_of = [&](Plan& plan) {
    return time_ms(alone, [&](Stream stream) { plan.forward(input, output, stream); });
  };
  return {.name = one.name(Direction::forward),
          .ms = time_of(generated),
          .baseline_ms = time_of(library),
          .pass_ms = copy_ms(alone, output.data(), input.data(), points.size() * sizeof(Complex)),
          .error = error_of(generated),
          .tolerance = error_bound(one.problem),
          .figures = {{"length", static_cast<double>(length)}, {"baseline_error", error_of(library)}}};
}

}  // namespace

std::vector<Case> accuracy_suite() {
  std::vector<Case> cases;
  for (Precision precision : {f32, f64}) {
    for (Index length : kLengths) {
      const Extents shape{ceil_div(kFewestPoints, length), length};
      cases.push_back({.problem = {.shape = shape, .kind = {Kind::none, c2c}, .precision = precision},
                       .options = {.engine = Engine::generated},
                       .directions = {Direction::forward}});
    }
  }
  return cases;
}

Row measure_accuracy(const Context& alone, const Case& one) {
  return one.problem.precision == f32 ? compare_engines<float>(alone, one) : compare_engines<double>(alone, one);
}

}  // namespace wefft::bench
