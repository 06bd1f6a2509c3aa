// The forward complex FFT of a block's lines. Points stay in registers, and cross threads only between radix steps.
#pragma once

#include "templates/butterfly.cuh"
#include "templates/indexing.cuh"

namespace wefft::device {

/// One thread's share of the FFT. A step of radix R has N/R butterflies, which the line's threads take in turns.
template <class Tile>
class Stockham {
 public:
  using Real = typename Tile::Real;
  using Value = Vector<Complex<Real>, Tile::kWidth>;
  static constexpr int kLength = Tile::kLength;
  static constexpr int kLineThreads = Tile::kThreadsPerLine;
  static constexpr int kLanes = Tile::kLines / Tile::kWidth;
  /// The threads of the last radix step run across the lines and those of the others along them, or the reverse.
  static constexpr bool kTurns = Tile::kContiguous != Tile::kStoresContiguous;

  Value points[Tile::kPointsPerThread];

  /// The FFT's part of shared memory starts `start` values in.
  WEFFT_DEVICE explicit Stockham(Thread thread, int start = 0)
      : thread_(thread),
        start_(start),
        early_(position_of<Tile::kContiguous>(thread)),
        last_(position_of<Tile::kStoresContiguous>(thread)) {}

  WEFFT_DEVICE void barrier() const { thread_.barrier(); }

  /// Which of the block's lines, or groups of `kWidth` lines, this thread works on.
  WEFFT_DEVICE int input_lane() const { return position<0>().lane; }
  WEFFT_DEVICE int output_lane() const { return last_.lane; }

  /// These call `visit(slot of points, place along the line)`.
  template <class Visit>
  WEFFT_DEVICE void for_each_input(Visit visit) const {
    for_each_point<0>(visit);
  }
  template <class Visit>
  WEFFT_DEVICE void for_each_output(Visit visit) const {
    for_each_point<Tile::kRadixSteps - 1>(visit);
  }

  /// A point, in shared memory, of the line that this thread has in a radix step.
  template <int kStep = Tile::kRadixSteps - 1>
  WEFFT_DEVICE Value& shared(int index) const {
    const int lane = position<kStep>().lane;
    return thread_.template shared<Value>()[start_ + (Tile::kContiguous || kTurns ? lane * Tile::kLinePoints + index
                                                                                  : index * kLanes + lane)];
  }

  /// For each radix step after the first, `twiddles` has a row of `kDone` roots for each input but the first.
  template <int kStep = 0, int kDone = 1>
  WEFFT_DEVICE void transform(const Complex<Real>* twiddles) {
    constexpr int kRadix = Tile::kRadices[kStep];
    for_each_butterfly<kStep>([&](int round, int number) {
      WEFFT_UNROLL
      for (int lane = 0; lane < Tile::kWidth; ++lane) {
        Complex<Real> v[kRadix];
        WEFFT_UNROLL
        for (int r = 0; r < kRadix; ++r) {
          v[r] = points[round * kRadix + r].lane[lane];
          if (kStep > 0 && r > 0)
            v[r] = v[r] * load_constant(twiddles + (r - 1) * kDone + int(unsigned(number) % kDone));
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
    if constexpr (kStep + 1 < Tile::kRadixSteps) {
      pass_on<kStep, kDone>();
      transform<kStep + 1, kDone * kRadix>(twiddles + (kStep == 0 ? 0 : (kRadix - 1) * kDone));
    }
  }

 private:
  /// A thread's line among those of the tile, and its place among that line's threads.
  struct Position {
    int lane, along;
  };

  /// Neighbouring threads run along a contiguous line, and across strided ones.
  template <bool kContiguous>
  static WEFFT_DEVICE Position position_of(Thread thread) {
    const unsigned index = thread.index();
    return kContiguous ? Position{int(index / kLineThreads), int(index % kLineThreads)}
                       : Position{int(index % kLanes), int(index / kLanes)};
  }

  template <int kStep>
  WEFFT_DEVICE Position position() const {
    return kStep + 1 == Tile::kRadixSteps ? last_ : early_;
  }

  template <int kStep, class Visit>
  WEFFT_DEVICE void for_each_butterfly(Visit visit) const {
    constexpr int kButterflies = kLength / Tile::kRadices[kStep];
    WEFFT_UNROLL
    for (int round = 0; round * kLineThreads < kButterflies; ++round) {
      const int number = round * kLineThreads + position<kStep>().along;
      if ((round + 1) * kLineThreads <= kButterflies || number < kButterflies) visit(round, number);
    }
  }

  template <int kStep, class Visit>
  WEFFT_DEVICE void for_each_point(Visit visit) const {
    constexpr int kRadix = Tile::kRadices[kStep];
    constexpr int kButterflies = kLength / kRadix;
    for_each_butterfly<kStep>([&](int round, int number) {
      const int first = round * kLineThreads;
      const int last = (first + kLineThreads < kButterflies ? first + kLineThreads : kButterflies) - 1;
      WEFFT_UNROLL
      for (int r = 0; r < kRadix; ++r) {
        visit(round * kRadix + r, Along<int>{number, first, last}.plus(r * kButterflies));
      }
    });
  }

  // A radix step's outputs form finished transforms of kGroup points each, which lie kPitch apart in shared memory.
  template <int kStep, int kDone>
  WEFFT_DEVICE void pass_on() {
    constexpr int kRadix = Tile::kRadices[kStep];
    constexpr int kNextRadix = Tile::kRadices[kStep + 1];
    constexpr int kGroup = kDone * kRadix;
    constexpr int kPitch = kGroup + Tile::kGaps[kStep];
    if constexpr (kStep > 0) thread_.barrier();
    for_each_butterfly<kStep>([&](int round, int number) {
      const int start = unsigned(number) / kDone * kPitch + unsigned(number) % kDone;
      WEFFT_UNROLL
      for (int r = 0; r < kRadix; ++r) shared<kStep>(start + r * kDone) = points[round * kRadix + r];
    });
    thread_.barrier();
    for_each_butterfly<kStep + 1>([&](int round, int number) {
      const int start = unsigned(number) / kGroup * kPitch + unsigned(number) % kGroup;
      WEFFT_UNROLL
      for (int r = 0; r < kNextRadix; ++r) {
        points[round * kNextRadix + r] = shared<kStep + 1>(start + r * (kLength / kNextRadix / kGroup * kPitch));
      }
    });
  }

  Thread thread_;
  int start_;
  Position early_;
  Position last_;
};

}  // namespace wefft::device
