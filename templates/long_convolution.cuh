// Bluestein's convolution in several kernels. The first and the last apply the chirp, and the middle one the filter.
// Both are computed where they are used, so no table grows with the length. docs/kernels.md has the formulas.
#pragma once

#include "templates/convolution.cuh"
#include "templates/factor_ends.cuh"

namespace wefft::device {

/// Returns exp(-2 pi i r n^2). `Rate` has r as a binary fraction of 128 bits, so whole turns drop out by overflow.
template <class Real, class Rate>
WEFFT_DEVICE Complex<Real> chirp(unsigned long long n) {
  const unsigned long long high = n * Rate::kHigh + high_product(n, Rate::kLow);
  const unsigned long long turns = n * high + high_product(n, n * Rate::kLow);
  const unsigned long long quarters = (turns + (1ULL << 61)) >> 62;
  const auto rest = static_cast<long long>(turns - (quarters << 62));
  constexpr double kRadians = 6.283185307179586 / 0x1p64;
  const Real angle = sizeof(Real) == 4 ? Real(int(rest >> 32)) * Real(kRadians * 0x1p32) : Real(rest) * Real(kRadians);
  return root_at(angle, unsigned(quarters));
}

/// It stands in for `LineEnds` around the first FFT's first radix step, or the second FFT's last.
template <class Sweep>
class ChirpEnds {
 public:
  using Ends = LineEnds<Sweep, typename Sweep::Index>;
  using Value = typename Ends::Value;
  using Place = typename Ends::Place;

  WEFFT_DEVICE ChirpEnds(const typename Sweep::Arguments& arguments, const typename Sweep::Point& line)
      : ends_(arguments, line) {}

  WEFFT_DEVICE typename Sweep::Point at(Place n) const { return ends_.at(n); }

  WEFFT_DEVICE Value input(Place n) const {
    if constexpr (kIsFirst) {
      if (!n.is_below(Dft::kInputs)) return {};
      // A mode of a half spectrum stands for its mirror image too. Only the real part of the result is then right.
      const Value value = ends_.input(n);
      if (kIsC2r && is_own_mirror(n)) return real_part(value) * factor(n, Dft::kShrink);
      return value * factor(n, kIsC2r ? 2 * Dft::kShrink : Dft::kShrink);
    } else {
      return ends_.input(n);
    }
  }

  template <class Others>
  WEFFT_DEVICE void output(Place k, const Value& own, Others none) const {
    if constexpr (kIsFirst) {
      ends_.output(k, own, none);
    } else if (k.is_below(Dft::kOutputs)) {
      const Value value = own * factor(k, 1) * Real(1 / Dft::kShrink);
      if constexpr (Dft::kIsReal && Dft::kForward) {
        ends_.output_half(k, is_own_mirror(k) ? real_part(value) : value);
      } else {
        ends_.output(k, kIsC2r ? real_part(value) : value, none);
      }
    }
  }

 private:
  using Dft = typename Sweep::Dft;
  using Real = typename Sweep::Real;
  static constexpr bool kIsFirst = Sweep::Factor::kIsTransposed;
  static constexpr bool kIsC2r = Dft::kIsReal && !Dft::kForward;

  static WEFFT_DEVICE bool is_own_mirror(Place k) {
    return k.is(0) || (Dft::kLength % 2 == 0 && k.is(Dft::kLength / 2));
  }
  static WEFFT_DEVICE Complex<Real> factor(Place n, double scale) {
    const Complex<Real> root = chirp<Real, typename Dft::Rate>(typename Sweep::Count(n.index)) * Real(scale);
    return Dft::kForward ? root : conjugate(root);
  }

  Ends ends_;
};

/// It stands in for `Stockham`, and runs the first FFT's last radix step, the filter, and the second FFT's first step.
template <class Sweep>
class Filtered {
 public:
  using Value = typename LineThreads<Sweep>::Value;

  LineThreads<Sweep> threads;
  Value points[Sweep::kPointsPerThread];

  WEFFT_DEVICE Filtered(const typename Sweep::Arguments& arguments, Thread thread, int shared_start)
      : threads(thread, shared_start), fade_(arguments.fade), ffts_(arguments, thread, shared_start) {}

  /// The steps before have left the modes' lowest digits in the number of their butterfly, in reverse.
  WEFFT_DEVICE void set_butterfly(typename Sweep::Count butterfly) { first_mode_ = Filter::reversed(butterfly); }

  template <class Visit>
  WEFFT_DEVICE void for_each_input(Visit visit) const {
    ffts_.first.for_each_input(visit);
  }
  template <class Visit>
  WEFFT_DEVICE void for_each_output(Visit visit) const {
    ffts_.second.for_each_output(visit);
  }

  WEFFT_DEVICE void transform() {
    for_each_input([&](int slot, Along<int>) { ffts_.first.points[slot] = points[slot]; });
    ffts_.run([&](const Value& mode, Along<int> k) {
      return swapped(mode * filter_at(first_mode_ + Count(k.index) * Count(Sweep::Factor::kButterflies)));
    });
    for_each_output([&](int slot, Along<int>) { points[slot] = swapped(ffts_.second.points[slot]); });
  }

 private:
  using Count = typename Sweep::Count;
  using Filter = typename Sweep::Filter;
  using Real = typename Sweep::Real;
  static constexpr Count kCycle = Sweep::Factor::kWhole;

  WEFFT_DEVICE Complex<Real> filter_at(Count mode) const {
    const Complex<Real> sum = aliases<Filter::kPositiveEnd>(mode) + aliases<Filter::kNegativeEnd>(kCycle - mode);
    // The gain is that of each part of exp(i pi / 4).
    return (sum - times_minus_i(sum)) * Real(Filter::kGain);
  }

  /// Sums the filter's continuous spectrum over the frequencies of one sign that fall on one mode.
  template <Count kEnd>
  WEFFT_DEVICE Complex<Real> aliases(Count frequency) const {
    Complex<Real> sum{};
    WEFFT_UNROLL_BY(1)
    for (; frequency < kEnd; frequency += kCycle) {
      const Count left = kEnd - frequency;
      const Real weight = left < Filter::kFadePoints ? load_constant(fade_ + left) : 1;
      sum = sum + chirp<Real, typename Filter::Rate>(frequency) * weight;
    }
    return sum;
  }

  const Real* fade_;
  Count first_mode_ = 0;
  Convolution<Sweep, true> ffts_;
};

}  // namespace wefft::device
