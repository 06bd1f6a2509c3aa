// A kernel that waits for a link must not hold all multiprocessors meanwhile.
#pragma once

#include "templates/device.cuh"

namespace wefft::device {

/// The few blocks of the launch take the places of all `Kernel`'s blocks in turn.
template <class Kernel, bool kHasClusters>
struct Rationed {
  using Arguments = typename Kernel::Arguments;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    const unsigned launched = thread.blocks();
    thread.block_count = unsigned(arguments.all_blocks);
    WEFFT_UNROLL_BY(1)
    for (; thread.block() < thread.blocks(); thread.block_number += launched) {
      Kernel::run(arguments, thread);
      // The next turn reuses the shared memory.
      if constexpr (kHasClusters) {
        thread.arrive_in_cluster();
        thread.wait_for_cluster();
      } else {
        thread.barrier();
      }
    }
  }
};

}  // namespace wefft::device
