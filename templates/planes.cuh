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
    }
  }
};

}  // namespace wefft::device
