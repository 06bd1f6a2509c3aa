// Two transforms in one launch, plane by plane, so that the second reads from L2 what the first has just written.
//
// Blocks go in rounds: the first sweep's tiles of one plane, then the second sweep's tiles of the plane `kLead`
// rounds back. A counter for each plane orders the two, and ends at 0 again for the next launch.
#pragma once

#include "templates/transform.cuh"

namespace wefft::device {

template <class Planes, class First, class Second>
struct TransformPlanes {
  struct Arguments {
    typename First::Arguments first;
    typename Second::Arguments second;
    unsigned* counters;
  };

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    constexpr unsigned kRound = Planes::kFirstTiles + Planes::kSecondTiles;
    const unsigned round = thread.block() / kRound;
    const unsigned tile = thread.block() % kRound;
    typename First::Point origin = {};
    if (tile < Planes::kFirstTiles) {
      if (!Planes::locate(arguments.first, round, origin)) return;
      TransformLines<First>::run_tile(arguments.first, thread, tile, origin);
      thread.barrier();
      if (thread.index() == 0) count_up_after_stores(arguments.counters + round, kRound - 1);
    } else if (round >= Planes::kLead) {
      const unsigned plane = round - Planes::kLead;
      Planes::locate(arguments.first, plane, origin);
      if (thread.index() == 0) {
        wait_for_count(arguments.counters + plane, Planes::kFirstTiles);
        count_up(arguments.counters + plane, kRound - 1);
      }
      thread.barrier();
      TransformLines<Second>::run_tile(arguments.second, thread, tile - Planes::kFirstTiles, origin);
      // With several stages, a barrier has passed since the whole tile was loaded.
      if constexpr (Planes::kDiscards && Second::kStages > 1) {
        discard_tile(arguments.second, thread, tile - Planes::kFirstTiles, origin);
      }
    }
  }

 private:
  /// Drops the lines of L2 that lie wholly within what one tile of the second sweep has loaded.
  static WEFFT_DEVICE void discard_tile(const typename Second::Arguments& arguments, Thread thread, unsigned tile,
                                        typename Second::Point origin) {
    constexpr int kPointBytes = sizeof(typename Second::Source);
    constexpr int kRuns = Second::kContiguous ? Second::kLines : Planes::kLoadedPoints;
    constexpr int kRunPoints = Second::kContiguous ? Planes::kRowPoints : Second::kLines;
    constexpr int kLinesPerRun = kRunPoints * kPointBytes / kL2LineBytes;
    if constexpr (kLinesPerRun > 0) {
      for (unsigned item = thread.index(); item < kRuns * kLinesPerRun; item += Second::kThreads) {
        const int run = item / kLinesPerRun;
        typename Second::Point point = origin;
        if (!Second::locate(arguments, tile * (Second::kLines / Second::kWidth) + (Second::kContiguous ? run : 0),
                            point))
          return;
        if (!Second::kContiguous) point.at[Second::kDim] = run;
        const int left = Planes::kRowPoints - int(point.at[Planes::kRowDim]);
        const auto begin = reinterpret_cast<unsigned long long>(Second::source(arguments, point));
        const auto line = (ceil_div<unsigned long long>(begin, kL2LineBytes) + item % kLinesPerRun) * kL2LineBytes;
        if (line + kL2LineBytes <= begin + (left < kRunPoints ? left : kRunPoints) * kPointBytes) {
          discard_line(reinterpret_cast<const void*>(line));
        }
      }
    }
  }
};

}  // namespace wefft::device
