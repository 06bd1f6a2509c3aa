#include "tests/support/reference_line.hpp"

#include <cmath>
#include <numbers>
#include <utility>

namespace wefft::test {
namespace {

using Line = ReferenceLine::Line;

bool is_periodic_kind(Kind kind) { return kind == c2c || kind == r2c || kind == Kind::halfcomplex; }

std::int64_t period_of(Kind kind, std::int64_t length) {
  if (is_periodic_kind(kind)) return length;
  return 2 * (kind == Kind::dct1 ? length - 1 : kind == Kind::dst1 ? length + 1 : length);
}

std::vector<Exact> roots_of_unity(std::int64_t length, bool clockwise) {
  const long double turn = (clockwise ? -2 : 2) * std::numbers::pi_v<long double>;
  std::vector<Exact> roots(length);
  for (std::int64_t k = 0; k < length; ++k) roots[k] = std::polar(1.0L, turn * k / length);
  return roots;
}

// Written out, since std::complex's own product calls a slow routine that looks after infinities.
Exact times(const Exact& a, const Exact& b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// Input j adds 2 cos(2 pi (j + input_shift / 2) (k + output_shift / 2) / period) to output k, or the same with a sine.
struct Wave {
  bool is_sine;
  int input_shift;
  int output_shift;
};

Wave wave_of(Kind kind) {
  switch (kind) {
    case Kind::dct1: return {false, 0, 0};
    case Kind::dct2: return {false, 1, 0};
    case Kind::dct3: return {false, 0, 1};
    case Kind::dct4: return {false, 1, 1};
    case Kind::dst1: return {true, 2, 2};
    case Kind::dst2: return {true, 1, 2};
    case Kind::dst3: return {true, 2, 1};
    default: return {true, 1, 1};
  }
}

}  // namespace

ReferenceLine::ReferenceLine(const Problem& problem, std::size_t axis, Direction direction)
    : kind_(kinds_of(problem)[axis]),
      is_forward_(direction == Direction::forward),
      norm_(problem.norm),
      nyquist_(problem.nyquist),
      length_(transform_lengths(problem)[axis]),
      points_(problem.pad_in == PadIn::spectrum ? length_ : problem.shape[axis]),
      modes_(problem.pad_in == PadIn::spectrum ? problem.shape[axis] : length_),
      period_(period_of(kind_, length_)),
      roots_(is_periodic_kind(kind_) ? roots_of_unity(period_, is_forward_) : roots_of_unity(4 * period_, false)) {}

Line ReferenceLine::operator()(const Line& line) const {
  Line result = kind_ == Kind::halfcomplex ? halfcomplex(line)
                : is_periodic_kind(kind_)  ? periodic(line, kind_ == r2c)
                                           : trigonometric(line);
  const auto period = static_cast<long double>(period_);
  const bool divides = norm_ == (is_forward_ ? Norm::forward : Norm::backward);
  const long double divisor = norm_ == Norm::ortho ? std::sqrt(period) : divides ? period : 1;
  for (Exact& value : result) value /= divisor;
  return result;
}

Line ReferenceLine::sum_waves(const Line& line, std::int64_t outputs) const {
  Line sums(outputs);
  for (std::size_t j = 0; j < line.size(); ++j) {
    if (line[j] == Exact(0)) continue;
    std::size_t phase = 0;
    for (Exact& sum : sums) {
      sum += times(line[j], roots_[phase]);
      phase += j;
      if (phase >= roots_.size()) phase -= roots_.size();
    }
  }
  return sums;
}

Line ReferenceLine::truncated(const Line& spectrum, bool is_real) const {
  if (modes_ == length_) return spectrum;
  Line modes(is_real ? modes_ / 2 + 1 : modes_);
  for (std::int64_t k = 0; k < std::ssize(modes); ++k) {
    if (2 * k != modes_ || nyquist_ == Nyquist::keep) {
      modes[k] = spectrum[2 * k < modes_ || is_real ? k : k - modes_ + length_];
    } else if (nyquist_ == Nyquist::split) {
      modes[k] = spectrum[k] + (is_real ? std::conj(spectrum[k]) : spectrum[length_ - k]);
    }
  }
  return modes;
}

Line ReferenceLine::padded(const Line& modes, bool is_real) const {
  if (modes_ == length_) return modes;
  Line spectrum(is_real ? length_ / 2 + 1 : length_);
  for (std::int64_t k = 0; k < std::ssize(modes); ++k) {
    if (2 * k != modes_ || nyquist_ == Nyquist::keep) {
      spectrum[2 * k < modes_ || is_real ? k : k - modes_ + length_] = modes[k];
    } else if (nyquist_ == Nyquist::split && is_real) {
      spectrum[k] = modes[k].real() / 2;
    } else if (nyquist_ == Nyquist::split) {
      spectrum[k] = spectrum[length_ - k] = modes[k] / 2.0L;
    }
  }
  return spectrum;
}

Line ReferenceLine::periodic(const Line& line, bool is_real) const {
  if (is_forward_) return truncated(sum_waves(line, is_real ? length_ / 2 + 1 : length_), is_real);
  Line spectrum = padded(line, is_real);
  if (!is_real) return sum_waves(spectrum, points_);
  // In a half spectrum, each mode but zero and Nyquist stands for its conjugate too.
  for (std::int64_t k = 1; 2 * k < length_; ++k) spectrum[k] *= 2;
  Line points = sum_waves(spectrum, points_);
  for (Exact& point : points) point.imag(0);
  return points;
}

Line ReferenceLine::halfcomplex(const Line& line) const {
  Line result(is_forward_ ? modes_ : points_);
  for (const Exact unit : {Exact(1, 0), Exact(0, 1)}) {
    const auto part = [&](std::int64_t index) { return (line[index] * std::conj(unit)).real(); };
    Line source(is_forward_ ? points_ : modes_ / 2 + 1);
    for (std::int64_t j = 0; j < std::ssize(source); ++j) {
      source[j] = {part(j), !is_forward_ && j > 0 && 2 * j < modes_ ? part(modes_ - j) : 0};
    }
    const Line target = periodic(source, true);
    for (std::int64_t k = 0; k < std::ssize(result); ++k) {
      result[k] += unit * (k < std::ssize(target) ? target[k].real() : target[modes_ - k].imag());
    }
  }
  return result;
}

Line ReferenceLine::trigonometric(Line line) const {
  Wave wave = wave_of(kind_);
  if (!is_forward_) std::swap(wave.input_shift, wave.output_shift);
  // A point on a mirror of the period appears in it once, and any other twice.
  const auto is_on_mirror = [&](std::int64_t doubled) { return doubled == 0 || doubled == period_; };
  const long double ortho_weight = norm_ == Norm::ortho ? std::numbers::sqrt2_v<long double> : 1;
  for (std::int64_t j = 0; j < std::ssize(line); ++j) {
    line[j] *= is_on_mirror(2 * j + wave.input_shift) ? ortho_weight : 2;
  }
  Line sums(is_forward_ ? modes_ : points_);
  for (std::int64_t k = 0; k < std::ssize(sums); ++k) {
    for (std::int64_t j = 0; j < std::ssize(line); ++j) {
      const Exact& root = roots_[(2 * j + wave.input_shift) * (2 * k + wave.output_shift) % (4 * period_)];
      sums[k] += line[j] * (wave.is_sine ? root.imag() : root.real());
    }
    if (is_on_mirror(2 * k + wave.output_shift)) sums[k] /= ortho_weight;
  }
  return sums;
}

}  // namespace wefft::test
