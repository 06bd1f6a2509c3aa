// The ends of a DFT that is one factor of a longer axis. It is a radix step of Stockham's FFT whose butterflies are a
// kernel's lines, so these find each point's place in the axis and apply the step's twiddles.
#pragma once

#include "templates/line_ends.cuh"

namespace wefft::device {

/// Sums the series 1 - x^2 / (k (k + 1)) + ... that starts at `kFirst`: 1 for the cosine, and 2 for the sine over x.
template <int kFirst, class Real>
WEFFT_DEVICE Real alternating_series(Real square) {
  constexpr int kLastTerm = sizeof(Real) == 4 ? 9 : 16;
  if constexpr (kFirst > kLastTerm) {
    return 1;
  } else {
    return 1 + square * Real(-1.0 / (kFirst * (kFirst + 1))) * alternating_series<kFirst + 2>(square);
  }
}

/// Returns exp(-i (angle + quarters pi / 2)), for an angle of at most pi / 4 either way.
template <class Real>
WEFFT_DEVICE Complex<Real> root_at(Real angle, unsigned quarters) {
  const Real square = angle * angle;
  const Complex<Real> near{alternating_series<1>(square), -angle * alternating_series<2>(square)};
  const Complex<Real> turned = quarters & 1 ? times_minus_i(near) : near;
  return quarters & 2 ? -turned : turned;
}

template <bool kIsLong>
struct Turns {
  using Signed = int;
  using Unsigned = unsigned;
};
template <>
struct Turns<true> {
  using Signed = long long;
  using Unsigned = unsigned long long;
};

/// Returns exp(-2 pi i turns / kWhole), for `turns` below `kWhole`. Integers take out the quarter turns exactly.
template <class Real, long long kWhole, class Integers = Turns<(kWhole > 1 << 28)>>
WEFFT_DEVICE Complex<Real> root_of_unity(typename Integers::Unsigned turns) {
  constexpr typename Integers::Unsigned kQuarter = kWhole;
  const auto quarters = (4 * turns + kQuarter / 2) / kQuarter;
  const auto rest = static_cast<typename Integers::Signed>(4 * turns - quarters * kQuarter);
  return root_at(Real(rest) * Real(1.5707963267948966 / double(kWhole)), unsigned(quarters));
}

/// It stands in for `LineEnds`. The planner's `Factor` explains the members of `Sweep::Factor`.
template <class Sweep, class AxisEnds = LineEnds<Sweep, typename Sweep::Index>>
class FactorEnds {
 public:
  using Point = typename Sweep::Point;
  using Index = typename Sweep::Index;
  using Value = typename LineEnds<Sweep>::Value;
  using Place = Along<int>;

  WEFFT_DEVICE FactorEnds(const typename Sweep::Arguments& arguments, const Point& line)
      : arguments_(arguments), ends_(arguments, line), butterfly_(line.at[Sweep::kDim]) {}

  /// Where input `n` is loaded from, unless it is a mode of a half spectrum.
  WEFFT_DEVICE Point at(Place n) const { return ends_.at(kIsTransposed ? late(n) : early(n)); }

  WEFFT_DEVICE Value input(Place n) const {
    if constexpr (!kIsTransposed) {
      return twiddled(ends_.input(kLoadsHeld ? held(n) : early(n)), n);
    } else if constexpr (kMeetsHalfSpectrum) {
      const InAxis k = mode(n);
      const bool is_stored = k.is_below(kWhole / 2 + 1);
      const Value value = ends_.input(is_stored ? k : k.taken_from(kWhole));
      return is_own_mirror(k) ? real_part(value) : is_stored ? value : conjugate(value);
    } else {
      return ends_.input(kLoadsHeld ? held(n) : late(n));
    }
  }

  /// The planner leaves an epilogue that reads other outputs to a kernel of its own.
  template <class Dft>
  WEFFT_DEVICE void output(Place n, const Value& own, Dft /*others*/) const {
    const auto none = [](Index) { return Value{}; };
    if constexpr (kIsTransposed) {
      ends_.output(kStoresHeld ? held(n) : early(n), twiddled(own, n), none);
    } else if constexpr (kMeetsHalfSpectrum) {
      const InAxis k = mode(n);
      const bool is_stored = k.is_below(kWhole / 2 + 1);
      // The lines at both ends of the real factor's half spectrum hold their own mirror images.
      if (!is_stored && 2 * residue() % Factor::kRealFactor == 0) return;
      ends_.output_half(is_stored ? k : k.taken_from(kWhole), is_own_mirror(k) ? real_part(own)
                                                              : is_stored      ? own
                                                                               : conjugate(own));
    } else {
      ends_.output(kStoresHeld ? held(n) : late(n), own, none);
    }
  }
  WEFFT_DEVICE void output_half(Place n, const Value& own) const { output(n, own, 0); }

 private:
  using Factor = typename Sweep::Factor;
  using Count = typename Sweep::Count;
  using Real = typename Sweep::Real;
  using InAxis = Along<Index>;
  static constexpr Index kWhole = Factor::kWhole;
  static constexpr Count kResidues = Factor::kResidues;
  static constexpr Index kLastLate = Factor::kButterflies * Factor::kOutputs - 1;
  static constexpr bool kIsTransposed = Factor::kIsTransposed;
  static constexpr bool kLoadsHeld = Sweep::kLoadReuse == Reuse::held;
  static constexpr bool kStoresHeld = Sweep::kStoreReuse == Reuse::held || Sweep::kStoreReuse == Reuse::in_cluster;
  static constexpr bool kMeetsHalfSpectrum = Factor::kRealFactor > 0 && Factor::kDone* Factor::kLength == kWhole;

  static WEFFT_DEVICE InAxis held(Place n) { return {n.index, n.first, n.last}; }
  /// Point `n` of the line, where the line starts at one of the first `stride` points.
  static WEFFT_DEVICE InAxis strided(Index start, Index stride, Place n) {
    return {start + n.index * stride, n.first * stride, n.last * stride + stride - 1};
  }
  static WEFFT_DEVICE bool is_own_mirror(InAxis k) { return k.is(0) || (kWhole % 2 == 0 && k.is(kWhole / 2)); }

  /// These give the places before and after the radix step.
  WEFFT_DEVICE InAxis early(Place n) const {
    return Factor::kStays ? late(n) : strided(Index(butterfly_), Factor::kButterflies, n);
  }
  WEFFT_DEVICE InAxis late(Place n) const {
    if constexpr (kResidues == Factor::kButterflies) return strided(Index(butterfly_), kResidues, n);
    return {Index(after_radix_step<Count, kResidues, Factor::kOutputs>(butterfly_, n.index)), 0, kLastLate};
  }
  WEFFT_DEVICE InAxis mode(Place n) const { return strided(Index(residue()), Factor::kDone, n); }

  /// The line's modes, modulo the product of the factors before it.
  WEFFT_DEVICE Count residue() const {
    const Count stored = butterfly_ % kResidues;
    constexpr Count kHalf = Factor::kRealFactor / 2 + 1;
    return Factor::kRealFactor > 0 ? stored % kHalf + stored / kHalf * Factor::kRealFactor : stored;
  }

  WEFFT_DEVICE Value twiddled(const Value& value, Place n) const {
    if constexpr (Factor::kDone == 1) {
      return value;
    } else {
      const Complex<Real> root = twiddle(n);
      return value * (Sweep::kForward ? root : conjugate(root));
    }
  }

  WEFFT_DEVICE Complex<Real> twiddle(Place n) const {
    if constexpr (Factor::kHasTable) {
      return load_constant(arguments_.factor_twiddles + (residue() * Factor::kLength + n.index));
    } else {
      // A thread's twiddles are then products of a few roots, which the compiler computes once each.
      const int low = n.first % (4 * Sweep::kThreadsPerLine);
      const auto root = [&](int r) { return root_of_unity<Real, Factor::kDone * Factor::kLength>(residue() * r); };
      return low == 0 ? root(n.index) : root(n.index - low) * root(low);
    }
  }

  const typename Sweep::Arguments& arguments_;
  AxisEnds ends_;
  Count butterfly_;
};

}  // namespace wefft::device
