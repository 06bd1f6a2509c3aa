// DFTs of lengths with a large prime factor, as cyclic convolutions: an FFT, a product with a filter's spectrum, and a
// second FFT. Both classes stand in for `Stockham`.
#pragma once

#include "templates/stockham.cuh"

namespace wefft::device {

/// The two FFTs. The second has the first's radices in reverse, so the points stay on their threads between them.
template <class Sweep, bool kTurnsAtEnd>
struct Convolution {
  struct FirstTile : Sweep {
    static constexpr int kLength = Sweep::kCyclicLength;
    static constexpr bool kStoresContiguous = Sweep::kContiguous;
  };
  struct SecondTile : FirstTile, Sweep::Reversed {
    using Reversed = typename Sweep::Reversed;
    using Reversed::kFirstTwiddle, Reversed::kGaps, Reversed::kRadices;
    static constexpr bool kStoresContiguous = kTurnsAtEnd ? Sweep::kStoresContiguous : Sweep::kContiguous;
  };

  Stockham<FirstTile> first;
  Stockham<SecondTile> second;

  WEFFT_DEVICE Convolution(const typename Sweep::Arguments& arguments, Thread thread, int shared_start)
      : first(arguments, thread, shared_start), second(arguments, thread, shared_start) {}

  /// `product(mode of the line, its place)` gives an input of the second FFT.
  template <class Product>
  WEFFT_DEVICE void run(Product product) {
    first.transform();
    first.for_each_output([&](int slot, Along<int> k) { second.points[slot] = product(first.points[slot], k); });
    first.threads.barrier();
    second.transform();
  }
};

/// With the chirp c(n) = exp(-i pi n^2 / N), the DFT is c times the convolution of x c with the conjugate of c.
template <class Sweep>
class Bluestein {
 public:
  using Value = typename LineThreads<Sweep>::Value;

  LineThreads<Sweep> threads;
  Value points[Sweep::kPointsPerThread];

  WEFFT_DEVICE Bluestein(const typename Sweep::Arguments& arguments, Thread thread, int shared_start)
      : threads(thread, shared_start), arguments_(arguments), ffts_(arguments, thread, shared_start) {}

  template <class Visit>
  WEFFT_DEVICE void for_each_input(Visit visit) const {
    ffts_.first.for_each_input([&](int slot, Along<int> n) {
      if (n.is_below(kInputs)) visit(slot, n);
    });
  }
  template <class Visit>
  WEFFT_DEVICE void for_each_output(Visit visit) const {
    ffts_.second.for_each_output([&](int slot, Along<int> k) {
      if (k.is_below(kOutputs)) visit(slot, k);
    });
  }

  WEFFT_DEVICE void transform() {
    ffts_.first.for_each_input([&](int slot, Along<int>) { ffts_.first.points[slot] = {}; });
    for_each_input([&](int slot, Along<int> n) {
      const Value value = points[slot] * load_constant(arguments_.chirp + n.index);
      ffts_.first.points[slot] = kInputs < Sweep::kLength && !n.is(0) ? value + value : value;
    });
    ffts_.run(
        [&](const Value& mode, Along<int> k) { return swapped(mode * load_constant(arguments_.filter + k.index)); });
    for_each_output([&](int slot, Along<int> k) {
      points[slot] = swapped(ffts_.second.points[slot]) * load_constant(arguments_.chirp + k.index);
    });
  }

 private:
  // An odd real line has half a spectrum, which shortens the convolution. Going backward each mode then stands for its
  // mirror image too, and only the real part of the result is right.
  static constexpr int kModes = Sweep::kRealLength == Sweep::kLength ? Sweep::kLength / 2 + 1 : Sweep::kLength;
  static constexpr int kInputs = Sweep::kForward ? Sweep::kLength : kModes;
  static constexpr int kOutputs = Sweep::kForward ? kModes : Sweep::kLength;

  const typename Sweep::Arguments& arguments_;
  Convolution<Sweep, true> ffts_;
};

/// In the order of the powers of a generator, all points of a prime length but the first are a convolution.
template <class Sweep>
class Rader {
 public:
  using Value = typename LineThreads<Sweep>::Value;

  LineThreads<Sweep> threads;
  Value points[Sweep::kPointsPerThread + 1];

  WEFFT_DEVICE Rader(const typename Sweep::Arguments& arguments, Thread thread, int shared_start)
      : threads(thread, shared_start), arguments_(arguments), ffts_(arguments, thread, shared_start) {}

  template <class Visit>
  WEFFT_DEVICE void for_each_input(Visit visit) const {
    if constexpr (kSortsInputs)
      threads.template in_turns<false, kLength>(visit);
    else
      by_powers(visit);
  }
  template <class Visit>
  WEFFT_DEVICE void for_each_output(Visit visit) const {
    if constexpr (kSortsOutputs)
      threads.template in_turns<true, kLength>(visit);
    else
      by_powers(visit);
  }

  WEFFT_DEVICE void transform() {
    if constexpr (kSortsInputs) {
      for_each_input([&](int slot, Along<int> n) { threads.template shared<false>(n.index) = points[slot]; });
      threads.barrier();
      by_powers([&](int slot, Along<int> n) { points[slot] = threads.template shared<false>(n.index); });
      threads.barrier();
    }
    ffts_.first.for_each_input([&](int slot, Along<int>) { ffts_.first.points[slot] = points[slot]; });
    ffts_.run([&](const Value& mode, Along<int> k) {
      const auto filter = load_constant(arguments_.filter + k.index);
      if (!k.is(0)) return mode * filter;
      // Point 0 adds to every output, and output 0 is the sum of all points.
      const Value first_point = points[kFirstPoint];
      points[kFirstPoint] = first_point + mode;
      return mode * filter + first_point;
    });
    ffts_.second.for_each_output([&](int slot, Along<int>) { points[slot] = ffts_.second.points[slot]; });
    if constexpr (kSortsOutputs) {
      threads.barrier();
      by_powers([&](int slot, Along<int> k) { threads.template shared<false>(k.index) = points[slot]; });
      threads.barrier();
      for_each_output([&](int slot, Along<int> k) { points[slot] = threads.template shared<true>(k.index); });
    }
  }

 private:
  static constexpr int kLength = Sweep::kLength;
  static constexpr int kFirstPoint = Sweep::kPointsPerThread;
  // Strided lines can be read in any order, but rows must be sorted in shared memory.
  static constexpr bool kSortsInputs = Sweep::kContiguous;
  static constexpr bool kSortsOutputs = Sweep::kContiguous || Sweep::kStoresContiguous;

  /// The second FFT goes forward too. That reverses its outputs, and so gives them the order of the inputs.
  template <class Visit>
  WEFFT_DEVICE void by_powers(Visit visit) const {
    ffts_.first.for_each_input([&](int slot, Along<int> exponent) {
      visit(slot, Along<int>{load_constant(arguments_.powers + exponent.index), 1, kLength - 1});
    });
    threads.template in_turns<false, 1>([&](int, Along<int> zero) { visit(kFirstPoint, zero); });
  }

  const typename Sweep::Arguments& arguments_;
  Convolution<Sweep, false> ffts_;
};

}  // namespace wefft::device
