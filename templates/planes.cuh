// Two transforms in one launch, plane by plane, so that the second reads from L2 what the first has just written.
//
// Blocks go in rounds: the first sweep's tiles of one plane, then the second sweep's tiles of the plane `kLead`
// rounds back. A counter for each plane orders the two.
//
// GPUs start blocks in order, but CUDA does not promise that, so waiting blocks must not fill the GPU for ever. A block
// that has waited too long leaves its tile to the first that did so, which alone stays. (Tickets from an atomic counter
// would also do, but make every block wait for one.) All counters end at 0 again for the next launch.
#pragma once

#include "templates/transform.cuh"

namespace wefft::device {

template <class Planes, class First, class Second, class KernelArguments>
struct TransformPlanes {
  /// It has those of the two sweeps, a counter for each plane, and the `backlog`. That holds the number of tiles that
  /// were left, the block that is being caught up on, and then a bit for each block that has left its tile.
  using Arguments = KernelArguments;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    const unsigned round = thread.block() / kRound;
    const unsigned tile = thread.block() % kRound;
    if (tile < Planes::kFirstTiles) {
      typename First::Point origin = {};
      if (!Planes::locate(arguments.first, round, origin)) return;
      TransformLines<First>::run_tile(arguments.first, thread, tile, origin);
      thread.barrier();
      if (thread.index() == 0) count_up_after_stores(arguments.counters + round, kRound - 1);
    } else if (round >= Planes::kLead) {
      if (thread.any(thread.index() == 0 && awaits_plane(arguments, thread.block()))) {
        read_tile(arguments, thread, thread.block());
      } else if (thread.any(thread.index() == 0 && is_first_to_leave(arguments, thread.block()))) {
        clear_backlog(arguments, thread);
      }
    }
  }

 private:
  static constexpr unsigned kRound = Planes::kFirstTiles + Planes::kSecondTiles;
  static constexpr unsigned kWordBits = 32;

  static WEFFT_DEVICE unsigned* word_of(const Arguments& arguments, unsigned block) {
    return arguments.backlog + 2 + block / kWordBits;
  }

  /// Waits until the first sweep has finished the block's plane, and returns false if that takes too long.
  static WEFFT_DEVICE bool awaits_plane(const Arguments& arguments, unsigned block) {
    unsigned* counter = arguments.counters + (block / kRound - Planes::kLead);
    WEFFT_UNROLL_BY(1)
    for (int polls = 0; polls < kMostPolls; ++polls) {
      if (read_count(counter) < Planes::kFirstTiles) continue;
      count_up(counter, kRound - 1);
      return true;
    }
    return false;
  }

  static WEFFT_DEVICE void read_tile(const Arguments& arguments, Thread thread, unsigned block) {
    const unsigned tile = block % kRound - Planes::kFirstTiles;
    typename First::Point origin = {};
    Planes::locate(arguments.first, block / kRound - Planes::kLead, origin);
    TransformLines<Second>::run_tile(arguments.second, thread, tile, origin);
    // With several radix steps, a barrier has passed since the whole tile was loaded.
    if constexpr (Planes::kDiscards && Second::kRadixSteps > 1) discard_tile(arguments.second, thread, tile, origin);
  }

  /// A tile's bit is set before it is counted, so there is a bit for each that the backlog counts.
  static WEFFT_DEVICE bool is_first_to_leave(const Arguments& arguments, unsigned block) {
    add_in_order(word_of(arguments, block), 1U << block % kWordBits);
    return add_in_order(arguments.backlog, 1) == 0;
  }

  static WEFFT_DEVICE void clear_backlog(const Arguments& arguments, Thread thread) {
    unsigned block = thread.block();
    do {
      if (thread.index() == 0) {
        while ((read_count(word_of(arguments, block)) >> block % kWordBits) % 2 == 0)
          block = (block + 1) % thread.blocks();
        add_in_order(word_of(arguments, block), -(1U << block % kWordBits));
        while (!awaits_plane(arguments, block)) thread.let_other_blocks_run();
        arguments.backlog[1] = block;
      }
      thread.barrier();
      block = read_count(arguments.backlog + 1);
      read_tile(arguments, thread, block);
    } while (thread.any(thread.index() == 0 && add_in_order(arguments.backlog, -1U) > 1));
  }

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
