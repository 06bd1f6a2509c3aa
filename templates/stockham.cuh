// The forward complex FFT of a block's lines. Points stay in registers, and cross threads only between stages.
#pragma once

#include "templates/butterfly.cuh"

namespace wefft::device {

/// A point of a line that one thread holds.
struct Held {
  /// Where in the thread's registers.
  int slot;
  /// Its index along the line, and the range of that index over the line's threads.
  int index, first, last;
};

/// One thread's share. A stage of radix R has N/R butterflies, which the line's threads take in turns.
template <class Tile>
class Stockham {
 public:
  using Real = typename Tile::Real;
  using Value = Vector<Complex<Real>, Tile::kWidth>;
  static constexpr int kLength = Tile::kLength;
  static constexpr int kLineThreads = Tile::kThreadsPerLine;
  static constexpr int kLanes = Tile::kLines / Tile::kWidth;

  Value points[Tile::kPointsPerThread];

  /// Neighbouring threads run along a contiguous line, and across strided ones.
  WEFFT_DEVICE Stockham(Thread thread)
      : thread_(thread),
        lane_(Tile::kContiguous ? thread.index() / kLineThreads : thread.index() % kLanes),
        turn_(Tile::kContiguous ? thread.index() % kLineThreads : thread.index() / kLanes) {}

  /// Which of the block's lines, or groups of `kWidth` lines, this thread works on.
  WEFFT_DEVICE int lane() const { return lane_; }

  template <class Visit>
  WEFFT_DEVICE void for_each_input(Visit visit) const {
    for_each_point<0>(visit);
  }
  template <class Visit>
  WEFFT_DEVICE void for_each_output(Visit visit) const {
    for_each_point<Tile::kStages - 1>(visit);
  }

  /// This thread's line in shared memory.
  WEFFT_DEVICE Value& shared(int index) const {
    return thread_
        .template shared<Value>()[Tile::kContiguous ? lane_ * Tile::kLinePoints + index : index * kLanes + lane_];
  }

  /// `twiddles` has, for each stage after the first, a row of `done` roots for each input but the first.
  template <int kStage = 0, int kDone = 1>
  WEFFT_DEVICE void transform(const Complex<Real>* twiddles) {
    constexpr int kRadix = Tile::kRadices[kStage];
    for_each_butterfly<kStage>([&](int round, int number) {
      WEFFT_UNROLL
      for (int lane = 0; lane < Tile::kWidth; ++lane) {
        Complex<Real> v[kRadix];
        WEFFT_UNROLL
        for (int r = 0; r < kRadix; ++r) {
          v[r] = points[round * kRadix + r].lane[lane];
          if (kStage > 0 && r > 0)
            v[r] = v[r] * load_constant(twiddles + (r - 1) * kDone + int(unsigned(number) % kDone));
        }
        butterfly(v);
        WEFFT_UNROLL
        for (int r = 0; r < kRadix; ++r) points[round * kRadix + r].lane[lane] = v[r];
      }
    });
    if constexpr (kStage + 1 < Tile::kStages) {
      pass_on<kStage, kDone>();
      transform<kStage + 1, kDone * kRadix>(twiddles + (kStage == 0 ? 0 : (kRadix - 1) * kDone));
    }
  }

 private:
  template <int kStage, class Visit>
  WEFFT_DEVICE void for_each_butterfly(Visit visit) const {
    constexpr int kButterflies = kLength / Tile::kRadices[kStage];
    WEFFT_UNROLL
    for (int round = 0; round * kLineThreads < kButterflies; ++round) {
      const int number = round * kLineThreads + turn_;
      if ((round + 1) * kLineThreads <= kButterflies || number < kButterflies) visit(round, number);
    }
  }

  template <int kStage, class Visit>
  WEFFT_DEVICE void for_each_point(Visit visit) const {
    constexpr int kRadix = Tile::kRadices[kStage];
    constexpr int kButterflies = kLength / kRadix;
    for_each_butterfly<kStage>([&](int round, int number) {
      const int first = round * kLineThreads;
      const int last = (first + kLineThreads < kButterflies ? first + kLineThreads : kButterflies) - 1;
      WEFFT_UNROLL
      for (int r = 0; r < kRadix; ++r) {
        visit(Held{round * kRadix + r, number + r * kButterflies, first + r * kButterflies, last + r * kButterflies});
      }
    });
  }

  // A stage's outputs form finished transforms of kGroup points each, which lie kPitch apart in shared memory.
  template <int kStage, int kDone>
  WEFFT_DEVICE void pass_on() {
    constexpr int kRadix = Tile::kRadices[kStage];
    constexpr int kNextRadix = Tile::kRadices[kStage + 1];
    constexpr int kGroup = kDone * kRadix;
    constexpr int kPitch = kGroup + Tile::kGaps[kStage];
    if constexpr (kStage > 0) thread_.barrier();
    for_each_butterfly<kStage>([&](int round, int number) {
      const int start = unsigned(number) / kDone * kPitch + unsigned(number) % kDone;
      WEFFT_UNROLL
      for (int r = 0; r < kRadix; ++r) shared(start + r * kDone) = points[round * kRadix + r];
    });
    thread_.barrier();
    for_each_butterfly<kStage + 1>([&](int round, int number) {
      const int start = unsigned(number) / kGroup * kPitch + unsigned(number) % kGroup;
      WEFFT_UNROLL
      for (int r = 0; r < kNextRadix; ++r) {
        points[round * kNextRadix + r] = shared(start + r * (kLength / kNextRadix / kGroup * kPitch));
      }
    });
  }

  Thread thread_;
  int lane_;
  int turn_;
};

}  // namespace wefft::device
