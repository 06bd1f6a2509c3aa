// Small kernels that keep a failed execution from looking like a result. Being in the graph, they also guard replays.
#pragma once

#include "templates/device.cuh"
#include "templates/guard_arguments.hpp"

namespace wefft::device {

/// Ends an execution. If the context has failed, it overwrites the results with set bits, which are NaN in every
/// format.
struct SpoilResults {
  using Arguments = SpoilArguments;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    wait_for_previous_kernel();
    if (thread.index() == 0) *arguments.executions = ++*arguments.counted;
    if (!thread.any(thread.index() == kGuardThreads - 1 && *arguments.alarm != 0)) return;
    for (long long number = 0; number < arguments.box_count; ++number) {
      const GuardedBox& box = arguments.boxes[number];
      const int lanes = box.run_words >= kGuardThreads ? kGuardThreads : 32;
      for (long long run = thread.index() / lanes; run < box.runs; run += kGuardThreads / lanes) {
        const long long first = start_of(box, run);
        const long long end = first + box.run_words < box.end ? first + box.run_words : box.end;
        unsigned short* array = arguments.arrays[box.array];
        for (long long word = first + thread.index() % lanes; word < end; word += lanes) array[word] = 0xffff;
      }
    }
  }

  static WEFFT_DEVICE long long start_of(const GuardedBox& box, long long run) {
    long long offset = box.offset;
    for (int dim = 0; run > 0; run /= box.extents[dim++]) offset += run % box.extents[dim] * box.strides[dim];
    return offset;
  }
};

/// Follows an execution's first NCCL exchange, whose messages have no tags. If one came from another call, this tells
/// the watchdog, and holds the execution until the watchdog has cut the links, so that the wrong data reaches no
/// further rank.
struct CompareStamps {
  using Arguments = StampArguments;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    for (unsigned sender = thread.index(); sender < arguments.senders; sender += kGuardThreads) {
      const unsigned stamp = arguments.received[sender * kStampPitch];
      if (stamp == arguments.stamp) continue;
      *arguments.mismatch = (sender + 1ULL) << 32 | stamp;
      while (*arguments.released == 0) continue;
    }
  }
};

}  // namespace wefft::device
