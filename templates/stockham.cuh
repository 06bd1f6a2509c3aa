// The forward complex FFT of a block's lines. Points stay in registers, and cross threads only between radix steps.
#pragma once

#include "templates/butterfly.cuh"
#include "templates/line_threads.cuh"

namespace wefft::device {

/// One thread's share of the FFT. A step of radix R has N/R butterflies, which the line's threads take in turns.
template <class Tile>
class Stockham {
 public:
  using Real = typename Tile::Real;
  using Value = typename LineThreads<Tile>::Value;

  LineThreads<Tile> threads;
  Value points[Tile::kPointsPerThread];

  WEFFT_DEVICE Stockham(const typename Tile::Arguments& arguments, Thread thread, int shared_start)
      : threads(thread, shared_start), twiddles_(arguments.twiddles + Tile::kFirstTwiddle) {}

  /// These call `visit(slot of points, place along the line)`.
  template <class Visit>
  WEFFT_DEVICE void for_each_input(Visit visit) const {
    for_each_point<0>(visit);
  }
  template <class Visit>
  WEFFT_DEVICE void for_each_output(Visit visit) const {
    for_each_point<Tile::kRadixSteps - 1>(visit);
  }

  WEFFT_DEVICE void transform() { run_step<0, 1>(twiddles_); }

 private:
  static constexpr int kLength = Tile::kLength;
  template <int kStep>
  static constexpr bool kIsLast = kStep + 1 == Tile::kRadixSteps;

  /// For each radix step after the first, `twiddles` has a row of `kDone` roots for each input but the first.
  template <int kStep, int kDone>
  WEFFT_DEVICE void run_step(const Complex<Real>* twiddles) {
    constexpr int kRadix = Tile::kRadices[kStep];
    for_each_butterfly<kStep>([&](int round, Along<int> number) {
      WEFFT_UNROLL
      for (int lane = 0; lane < Tile::kWidth; ++lane) {
        Complex<Real> v[kRadix];
        WEFFT_UNROLL
        for (int r = 0; r < kRadix; ++r) {
          v[r] = points[round * kRadix + r].lane[lane];
          if (kStep > 0 && r > 0)
            v[r] = v[r] * load_constant(twiddles + (r - 1) * kDone + int(unsigned(number.index) % kDone));
        }
        if constexpr (kStep > 0) {
          // The twiddles carry the step's share of the scaling to all inputs but the first.
          constexpr Real kShare = Real(Tile::kStepScales[kStep - 1]);
          if constexpr (kShare != 1) v[0] = v[0] * kShare;
        }
        butterfly(v);
        WEFFT_UNROLL
        for (int r = 0; r < kRadix; ++r) points[round * kRadix + r].lane[lane] = v[r];
      }
    });
    if constexpr (!kIsLast<kStep>) {
      pass_on<kStep, kDone>();
      run_step<kStep + 1, kDone * kRadix>(twiddles + (kStep == 0 ? 0 : (kRadix - 1) * kDone));
    }
  }

  template <int kStep, class Visit>
  WEFFT_DEVICE void for_each_butterfly(Visit visit) const {
    threads.template in_turns<kIsLast<kStep>, kLength / Tile::kRadices[kStep]>(visit);
  }

  template <int kStep, class Visit>
  WEFFT_DEVICE void for_each_point(Visit visit) const {
    constexpr int kRadix = Tile::kRadices[kStep];
    for_each_butterfly<kStep>([&](int round, Along<int> number) {
      WEFFT_UNROLL
      for (int r = 0; r < kRadix; ++r) visit(round * kRadix + r, number.plus(r * (kLength / kRadix)));
    });
  }

  // A radix step's outputs form finished transforms of kGroup points each, which lie kPitch apart in shared memory.
  template <int kStep, int kDone>
  WEFFT_DEVICE void pass_on() {
    constexpr int kRadix = Tile::kRadices[kStep];
    constexpr int kNextRadix = Tile::kRadices[kStep + 1];
    constexpr int kGroup = kDone * kRadix;
    constexpr int kPitch = kGroup + Tile::kGaps[kStep];
    if constexpr (kStep > 0) threads.barrier();
    for_each_butterfly<kStep>([&](int round, Along<int> number) {
      const int start = unsigned(number.index) / kDone * kPitch + unsigned(number.index) % kDone;
      WEFFT_UNROLL
      for (int r = 0; r < kRadix; ++r) threads.template shared<false>(start + r * kDone) = points[round * kRadix + r];
    });
    threads.barrier();
    for_each_butterfly<kStep + 1>([&](int round, Along<int> number) {
      const int start = unsigned(number.index) / kGroup * kPitch + unsigned(number.index) % kGroup;
      WEFFT_UNROLL
      for (int r = 0; r < kNextRadix; ++r) {
        points[round * kNextRadix + r] =
            threads.template shared<kIsLast<kStep + 1>>(start + r * (kLength / kNextRadix / kGroup * kPitch));
      }
    });
  }

  const Complex<Real>* twiddles_;
};

}  // namespace wefft::device
