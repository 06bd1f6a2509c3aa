#include "runtime/measure/known_spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "planner/route.hpp"

namespace wefft {
namespace {

using Exact = std::complex<long double>;

constexpr int kWaves = 8;

struct Line {
  std::vector<Exact> points;
  std::vector<Exact> spectrum;
};

// Plane waves fill the line and point sources its spectrum, so that a misplaced value shows on either side.
Line waves_and_sources(Index length, std::mt19937_64& bits) {
  std::vector<Exact> roots(length);
  for (Index k = 0; k < length; ++k) roots[k] = std::polar(1.0L, 2 * std::numbers::pi_v<long double> * k / length);
  std::normal_distribution<double> normal(0, 1 / std::sqrt(4.0 * kWaves));
  const auto size = static_cast<long double>(length);
  Line line{std::vector<Exact>(length), std::vector<Exact>(length)};
  for (int wave = 0; wave < kWaves; ++wave) {
    const auto wavenumber = static_cast<Index>(bits() % length);
    const auto place = static_cast<Index>(bits() % length);
    const Exact amplitude{normal(bits), normal(bits)};
    const Exact strength = Exact{normal(bits), normal(bits)} * std::sqrt(size);
    for (Index k = 0, turn = 0, phase = 0; k < length; ++k) {
      line.points[k] += amplitude * roots[turn];
      line.spectrum[k] += strength * std::conj(roots[phase]);
      turn = (turn + wavenumber) % length;
      phase = (phase + place) % length;
    }
    line.spectrum[wavenumber] += amplitude * size;
    line.points[place] += strength;
  }
  return line;
}

Line real_part(const Line& line) {
  Line real;
  const std::size_t length = line.points.size();
  for (std::size_t k = 0; k < length; ++k) {
    real.points.emplace_back(line.points[k].real());
    real.spectrum.push_back((line.spectrum[k] + std::conj(line.spectrum[(length - k) % length])) / 2.0L);
  }
  return real;
}

}  // namespace

std::vector<std::complex<double>> known_factors(const Problem& problem, Direction reader) {
  const Dimensions dimensions(problem);
  const bool is_real = std::count(dimensions.kinds.begin(), dimensions.kinds.end(), r2c) > 0;
  std::mt19937_64 bits(1);
  std::vector<std::complex<double>> factors{1};
  for (int dim = 0; dim < count(dimensions.kinds); ++dim) {
    Line line = waves_and_sources(dimensions.real_space[dim], bits);
    if (is_real) line = real_part(line);
    line.spectrum.resize(dimensions.spectrum[dim]);
    const bool is_spectral = reader == Direction::backward && dimensions.kinds[dim] != Kind::none;
    for (const Exact& value : is_spectral ? line.spectrum : line.points) factors.emplace_back(value);
  }
  return factors;
}

}  // namespace wefft
