// The FFT of an array so small that a launch takes longer than its arithmetic. It stands in for `Stockham`.
//
// A thread sums each of its outputs of a radix step in a loop. That is little code, whatever the radix, so it compiles
// in a fraction of the time that butterflies take.
#pragma once

#include "templates/line_threads.cuh"

namespace wefft::device {

template <class Tile>
class Looped {
 public:
  using Real = typename Tile::Real;
  using Value = typename LineThreads<Tile>::Value;

  LineThreads<Tile> threads;
  Value points[Tile::kPointsPerThread];

  /// The twiddles are all roots of unity of the line's length.
  WEFFT_DEVICE Looped(const typename Tile::Arguments& arguments, Thread thread, int shared_start)
      : threads(thread, shared_start), roots_(arguments.twiddles) {}

  template <class Visit>
  WEFFT_DEVICE void for_each_input(Visit visit) const {
    threads.template in_turns<false, kLength>(visit);
  }
  template <class Visit>
  WEFFT_DEVICE void for_each_output(Visit visit) const {
    threads.template in_turns<true, kLength>(visit);
  }

  WEFFT_DEVICE void transform() { run_step<0, 1>(); }

 private:
  static constexpr unsigned kLength = Tile::kLength;

  template <int kStep, unsigned kDone>
  WEFFT_DEVICE void run_step() {
    constexpr bool kIsLast = kStep + 1 == Tile::kRadixSteps;
    constexpr unsigned kRadix = Tile::kRadices[kStep];
    constexpr unsigned kGroup = kDone * kRadix;
    for_each_input([&](int slot, Along<int> n) {
      if constexpr (kStep > 0) {
        constexpr Real kShare = Real(Tile::kStepScales[kStep - 1]);
        points[slot] = points[slot] * kShare;
      }
      threads.template shared<false>(n.index) = points[slot];
    });
    threads.barrier();
    threads.template in_turns<kIsLast, kLength>([&](int slot, Along<int> k) {
      const unsigned output = k.index;
      const unsigned first = output / kGroup * kDone + output % kDone;
      const unsigned turns_per_input = output % kGroup * (kLength / kGroup);
      unsigned turns = 0;
      Complex<Real> sum = threads.template shared<kIsLast>(first).lane[0];
      WEFFT_UNROLL_BY(4)
      for (unsigned input = 1; input < kRadix; ++input) {
        turns += turns_per_input;
        if (turns >= kLength) turns -= kLength;
        sum = sum + threads.template shared<kIsLast>(first + input * (kLength / kRadix)).lane[0] *
                        load_constant(roots_ + turns);
      }
      points[slot].lane[0] = sum;
    });
    threads.barrier();
    if constexpr (!kIsLast) run_step<kStep + 1, kGroup>();
  }

  const Complex<Real>* roots_;
};

}  // namespace wefft::device
