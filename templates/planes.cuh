// Two transforms in one launch, plane by plane, so that the second reads from L2 what the first has just written.
//
// Blocks go in rounds: the first sweep's tiles of one plane, then the second sweep's tiles of the plane `kLead`
// rounds back. A counter for each plane orders the two. A block's place in the rounds is a ticket that it draws when it
// starts, so it waits only for blocks that are running or done. All counters end at 0 again for the next launch.
#pragma once

#include "templates/transform.cuh"

namespace wefft::device {

template <class Planes, class First, class Second>
struct TransformPlanes {
  struct Arguments {
    typename First::Arguments first;
    typename Second::Arguments second;
    unsigned* counters;
    unsigned* tickets;
  };

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    unsigned& shared_ticket = *thread.shared<unsigned>();
    if (thread.index() == 0) shared_ticket = draw_ticket(arguments, thread);
    thread.barrier();
    const unsigned ticket = shared_ticket;
    // The transform takes that word next. One of its own could cost a resident block.
    thread.barrier();
    const unsigned round = ticket / kRound;
    const unsigned tile = ticket % kRound;
    typename First::Point origin = {};
    if (tile < Planes::kFirstTiles) {
      if (!Planes::locate(arguments.first, round, origin)) return;
      TransformLines<First>::run_tile(arguments.first, thread, tile, origin);
      thread.barrier();
      if (thread.index() == 0) count_up_after_stores(arguments.counters + round, kRound - 1);
    } else if (round >= Planes::kLead) {
      Planes::locate(arguments.first, round - Planes::kLead, origin);
      TransformLines<Second>::run_tile(arguments.second, thread, tile - Planes::kFirstTiles, origin);
      // With several stages, a barrier has passed since the whole tile was loaded.
      if constexpr (Planes::kDiscards && Second::kStages > 1) {
        discard_tile(arguments.second, thread, tile - Planes::kFirstTiles, origin);
      }
    }
  }

 private:
  static constexpr unsigned kRound = Planes::kFirstTiles + Planes::kSecondTiles;

  static WEFFT_DEVICE bool reads_a_plane(unsigned place) {
    return place % kRound >= Planes::kFirstTiles && place / kRound >= Planes::kLead;
  }

  /// It returns once the ticket's tile can be loaded.
  static WEFFT_DEVICE unsigned draw_ticket(const Arguments& arguments, Thread thread) {
    const auto counter_of = [&](unsigned place) { return arguments.counters + (place / kRound - Planes::kLead); };
    const unsigned ticket = count_up(arguments.tickets, thread.blocks() - 1);
    // A ticket is mostly near the block's index. Reading that plane's counter meanwhile saves a trip to L2.
    const unsigned guess = thread.block();
    const bool is_guess_ready = reads_a_plane(guess) && read_count(counter_of(guess)) >= Planes::kFirstTiles;
    if (!reads_a_plane(ticket)) return ticket;
    if (!is_guess_ready || ticket / kRound != guess / kRound) wait_for_count(counter_of(ticket), Planes::kFirstTiles);
    count_up(counter_of(ticket), kRound - 1);
    return ticket;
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
