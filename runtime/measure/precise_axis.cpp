// Every kind of transform along one axis, in terms of `precise_dft`.
#include <cmath>
#include <numbers>
#include <utility>

#include "planner/problem/dimensions.hpp"
#include "runtime/measure/precise_dft.hpp"

namespace wefft {
namespace {

constexpr Precise kImaginaryUnit{0, 1};

struct Axis {
  Kind kind;
  Direction direction;
  Index length;
  /// How many of the `length` modes the spectrum keeps.
  Index modes;
  Nyquist nyquist;
  bool is_ortho;
  bool is_adjoint;

  bool is_forward() const { return direction == Direction::forward; }
  /// Whether it counts a mode twice where the spectrum leaves out the mirror image, and halves one that is split.
  bool acts_as_inverse() const { return is_forward() == is_adjoint; }
  long double split_share() const { return nyquist == Nyquist::zero ? 0 : acts_as_inverse() ? 0.5 : 1; }
  /// The modes that a padded spectrum keeps from 0 up.
  Index head() const { return nyquist == Nyquist::keep && kind == c2c ? (modes + 1) / 2 : modes / 2 + 1; }
  bool splits() const { return modes < length && modes % 2 == 0 && nyquist != Nyquist::keep; }
  bool is_periodic() const { return kind == c2c || kind == r2c || kind == Kind::halfcomplex; }
  /// The period of the sequence that a line stands for.
  Index period() const {
    if (is_periodic()) return length;
    return 2 * (length + (kind == Kind::dst1 ? 1 : 0) - (kind == Kind::dct1 ? 1 : 0));
  }
};

PreciseLine periodic_forward(const Axis& axis, PreciseLine line) {
  line.resize(axis.length);
  PreciseLine all = precise_dft(std::move(line), Direction::forward);
  if (axis.modes == axis.length) return all;
  const Index half = axis.modes / 2;
  if (axis.splits()) all[half] = (all[half] + all[axis.length - half]) * axis.split_share();
  all.erase(all.begin() + axis.head(), all.end() - (axis.modes - axis.head()));
  return all;
}

PreciseLine periodic_backward(const Axis& axis, PreciseLine modes) {
  const Index half = axis.modes / 2;
  modes.insert(modes.begin() + axis.head(), axis.length - axis.modes, 0);
  if (axis.splits()) modes[half] = modes[axis.length - half] = modes[half] * axis.split_share();
  return precise_dft(std::move(modes), Direction::backward);
}

PreciseLine periodic(const Axis& axis, PreciseLine line) {
  if (axis.is_forward()) line = periodic_forward(axis, std::move(line));
  line.resize(axis.modes);
  const bool keeps_last = axis.nyquist == Nyquist::keep && axis.modes < axis.length;
  const long double weight = axis.acts_as_inverse() ? 2 : 1;
  for (Index k = 1; 2 * k < axis.modes + (keeps_last ? 1 : 0); ++k) {
    const Precise low = line[k];
    Precise& high = line[axis.modes - k];
    if (axis.kind == r2c) line[k] *= weight;
    if (axis.kind != Kind::halfcomplex) continue;
    line[k] = (axis.is_forward() ? low + high : low + kImaginaryUnit * high) * weight / 2.0L;
    high = (axis.is_forward() ? (high - low) * kImaginaryUnit : low - kImaginaryUnit * high) * weight / 2.0L;
  }
  return axis.is_forward() ? line : periodic_backward(axis, std::move(line));
}

// Twice the distance from the first mirror to the first point, in real space and in the spectrum.
std::pair<Index, Index> doubled_shifts(Kind kind) {
  switch (kind) {
    case Kind::dct1: return {0, 0};
    case Kind::dct2: return {1, 0};
    case Kind::dct3: return {0, 1};
    case Kind::dst1: return {2, 2};
    case Kind::dst2: return {1, 2};
    case Kind::dst3: return {2, 1};
    default: return {1, 1};
  }
}

// A cosine or a sine is two waves, and each is a DFT over the period with shifted indices.
PreciseLine trigonometric(const Axis& axis, const PreciseLine& line) {
  auto [source_shift, result_shift] = doubled_shifts(axis.kind);
  if (!axis.is_forward()) std::swap(source_shift, result_shift);
  const Index period = axis.period();
  const auto is_on_mirror = [&](Index doubled) { return doubled % period == 0; };
  const long double mirror_weight = axis.is_ortho ? std::numbers::sqrt2_v<long double> : axis.is_adjoint ? 2 : 1;
  PreciseLine result(axis.length);
  for (Direction turn : {Direction::forward, Direction::backward}) {
    PreciseLine wave(period);
    for (Index j = 0; j < std::ssize(line); ++j) {
      const long double weight = is_on_mirror(2 * j + source_shift) ? mirror_weight / 2 : 1;
      wave[j] = weight * line[j] * root_of_unity(j * result_shift, 2 * period, turn);
    }
    wave = precise_dft(std::move(wave), turn);
    const Precise part = axis.kind < Kind::dst1 ? 1 : turn == Direction::forward ? kImaginaryUnit : -kImaginaryUnit;
    for (Index k = 0; k < axis.length; ++k) {
      const Index doubled = 2 * k + result_shift;
      const long double weight = is_on_mirror(doubled) ? 1 / mirror_weight : 1;
      result[k] += weight * part * wave[k] * root_of_unity(doubled * source_shift, 4 * period, turn);
    }
  }
  return result;
}

}  // namespace

PreciseLine precise_axis(const Problem& problem, int axis, Direction direction, PreciseLine line) {
  const Dimensions dimensions(problem);
  const int dim = axis + 1;
  if (dimensions.kinds[dim] == Kind::none) return line;
  const Axis along{.kind = dimensions.kinds[dim],
                   .direction = direction,
                   .length = dimensions.lengths[dim],
                   .modes = problem.pad_in == PadIn::spectrum ? problem.shape[axis] : dimensions.lengths[dim],
                   .nyquist = problem.nyquist,
                   .is_ortho = problem.norm == Norm::ortho,
                   .is_adjoint = problem.adjoint};
  line = along.is_periodic() ? periodic(along, std::move(line)) : trigonometric(along, line);
  line.resize((along.is_forward() ? dimensions.spectrum : dimensions.real_space)[dim]);

  const auto period = static_cast<long double>(along.period());
  const bool divides = problem.norm == (along.acts_as_inverse() ? Norm::backward : Norm::forward);
  for (Precise& value : line) value /= along.is_ortho ? std::sqrt(period) : divides ? period : 1;
  return line;
}

}  // namespace wefft
