// Counts of the slow things that this process has done, by which benchmarks and tests show that a call does none.
#pragma once

#include <atomic>

namespace wefft {

struct Activity {
  /// The kernels that have been compiled or read from the cache.
  std::atomic<long> kernels = 0;
  std::atomic<long> captures = 0;
};

inline Activity activity;

}  // namespace wefft
