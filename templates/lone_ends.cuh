// A prologue or an epilogue as a kernel of its own, beside cuFFT. A thread takes points of the DFT's side.
#pragma once

#include "templates/line_ends.cuh"

namespace wefft::device {

template <class Sweep, bool kIsPrologue>
struct LoneEnd {
  using Arguments = typename Sweep::Arguments;
  using Count = typename Sweep::Count;
  using Index = typename Sweep::Index;
  using Ends = LineEnds<Sweep, Index>;
  using Value = typename Ends::Value;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    constexpr int kRounds = Sweep::kVectorsPerThread;
    constexpr Index kLast = (kIsPrologue ? Ends::In::kDftLength : Ends::Out::kDftLength) - 1;
    const Count first = Count(thread.block()) * (Sweep::kThreads * kRounds) + thread.index();
    typename Sweep::Point points[kRounds] = {};
    bool inside[kRounds];
    Value values[kRounds];
    WEFFT_UNROLL
    for (int round = 0; round < kRounds; ++round) {
      inside[round] = Sweep::locate(arguments, first + round * Sweep::kThreads, points[round]);
      if (!inside[round]) continue;
      if constexpr (kIsPrologue) {
        values[round] = Ends(arguments, points[round]).input({points[round].at[Sweep::kDim], 0, kLast});
      } else {
        values[round] = read(arguments, points[round], points[round].at[Sweep::kDim]);
      }
    }
    WEFFT_UNROLL
    for (int round = 0; round < kRounds; ++round) {
      if (!inside[round]) continue;
      const typename Sweep::Point& point = points[round];
      if constexpr (kIsPrologue) {
        store_scaled<Sweep>(arguments, point, values[round]);
      } else if constexpr (Ends::Out::kIsHalf) {
        Ends(arguments, point).output_half({point.at[Sweep::kDim], 0, kLast}, values[round]);
      } else {
        Ends(arguments, point).output({point.at[Sweep::kDim], 0, kLast}, values[round], [&](Index other) {
          return read(arguments, point, other);
        });
      }
    }
  }

 private:
  static WEFFT_DEVICE Value read(const Arguments& arguments, typename Sweep::Point point, Index index) {
    point.at[Sweep::kDim] = index;
    return load_as<Complex<typename Sweep::Real>, Sweep>(arguments, point);
  }
};

template <class Sweep>
using PrologueLines = LoneEnd<Sweep, true>;
template <class Sweep>
using EpilogueLines = LoneEnd<Sweep, false>;

}  // namespace wefft::device
