// The kernels around the radix steps of a long line that stays where it is. Each works on pairs of places, and loads
// both before it stores either.
#pragma once

#include "templates/factor_ends.cuh"
#include "templates/indexing.cuh"

namespace wefft::device {

/// Swaps the first and the last digit of each complex number's index. A block swaps two squares, through shared memory.
template <class Sweep>
struct ReverseDigits {
  using Arguments = typename Sweep::Arguments;
  using Index = typename Sweep::Index;
  using Point = typename Sweep::Point;
  using Real = typename Sweep::Real;
  using Number = Complex<Real>;
  static constexpr int kSide = Sweep::kTileSide;
  static constexpr int kRounds = ceil_div(kSide * kSide, Sweep::kThreads);
  static constexpr int kLoadedPoints = sizeof(Number) / sizeof(typename Sweep::Source);
  static constexpr int kStoredPoints = sizeof(Number) / sizeof(typename Sweep::Target);

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    Point line = {};
    Sweep::locate(arguments, thread.block(), line);
    Index middle = line.at[Sweep::kDim] / (kSide * kSide * kLoadedPoints);
    const Index corners[] = {kSide * take_digit<Index>(middle, Sweep::kOuter / kSide),
                             kSide * take_digit<Index>(middle, Sweep::kOuter / kSide)};
    if (corners[0] < corners[1]) return;
    const auto for_each_place = [&](auto visit) {
      WEFFT_UNROLL
      for (int turn = 0; turn < 2 * kRounds; ++turn) {
        const int square = turn % 2;
        const int place = turn / 2 * Sweep::kThreads + thread.index();
        if (place >= kSide * kSide || (square == 1 && corners[0] == corners[1])) continue;
        const Index first = corners[1 - square] + place / kSide;
        const Index index = (first * Sweep::kMiddle + middle) * Sweep::kOuter + corners[square] + place % kSide;
        visit(square, place / kSide, place % kSide, index);
      }
    };
    const auto slot = [&](int square, int row, int column) -> Number& {
      return thread.shared<Number>()[(square * kSide + row) * (kSide + 1) + column];
    };
    for_each_place([&](int square, int row, int column, Index index) {
      slot(square, row, column) = load(arguments, line, index) * Sweep::kStoreScale;
    });
    thread.barrier();
    for_each_place([&](int square, int row, int column, Index index) {
      store(arguments, line, index, slot(corners[0] == corners[1] ? 0 : 1 - square, column, row));
    });
  }

 private:
  static WEFFT_DEVICE Point at(Point line, Index index) {
    line.at[Sweep::kDim] = index;
    return line;
  }

  static WEFFT_DEVICE Number load(const Arguments& arguments, const Point& line, Index index) {
    if constexpr (kLoadedPoints == 1) {
      return *Sweep::source(arguments, at(line, index));
    } else {
      return {*Sweep::source(arguments, at(line, 2 * index)), *Sweep::source(arguments, at(line, 2 * index + 1))};
    }
  }

  static WEFFT_DEVICE void store(const Arguments& arguments, const Point& line, Index index, Number value) {
    if constexpr (kStoredPoints == 1) {
      *Sweep::target(arguments, at(line, index)) = value;
    } else {
      *Sweep::target(arguments, at(line, 2 * index)) = value.re;
      *Sweep::target(arguments, at(line, 2 * index + 1)) = value.im;
    }
  }
};

/// Turns the spectrum of a real line's pairs into the line's half spectrum, or back. A thread takes a mode and its
/// mirror image.
template <class Sweep>
struct Untangle {
  using Arguments = typename Sweep::Arguments;
  using Index = typename Sweep::Index;
  using Real = typename Sweep::Real;
  using Number = Complex<Real>;
  static constexpr Index kPairs = Sweep::kPairs;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    typename Sweep::Point line = {};
    if (!Sweep::locate(arguments, typename Sweep::Count(thread.block()) * Sweep::kThreads + thread.index(), line))
      return;
    const Index mode = line.at[Sweep::kDim] / 2;
    if (mode < kPairs - mode) untangle(arguments, line, mode);
    if (mode == 0 && kPairs % 2 == 0) untangle(arguments, line, kPairs / 2);
  }

 private:
  static WEFFT_DEVICE void untangle(const Arguments& arguments, typename Sweep::Point point, Index mode) {
    const auto load = [&](Index index) {
      point.at[Sweep::kDim] = Sweep::kForward ? index % kPairs : index;
      const Number value = *Sweep::source(arguments, point) * (Sweep::kStoreScale * Real(Sweep::kForward ? 0.5 : 1));
      return !Sweep::kForward && mode == 0 ? Number{value.re, 0} : value;
    };
    const auto store = [&](Index index, Number value) {
      point.at[Sweep::kDim] = index;
      if (Sweep::kForward || index < kPairs) *Sweep::target(arguments, point) = value;
    };
    const Number own = load(mode);
    const Number mirror = conjugate(load(kPairs - mode));
    const Number root = times_minus_i(root_of_unity<Real, 2LL * kPairs>(mode));
    const Number odd = (own - mirror) * (Sweep::kForward ? root : conjugate(root));
    store(mode, own + mirror + odd);
    store(kPairs - mode, conjugate(own + mirror - odd));
  }
};

}  // namespace wefft::device
