// When each value of a schedule needs its memory.
#pragma once

#include <vector>

#include "planner/ir/schedule.hpp"

namespace wefft {

struct Lifetime {
  int value = 0;
  /// The node that writes it, or -1 for the source.
  int producer = -1;
  /// The earliest node that may be at work when it is first written, and the last node that uses it.
  int first = -1;
  int last = -1;
  /// The slices of it that are alive at once, or 0 if it is whole.
  int slices = 0;
  /// The earlier value whose memory it may take line by line while that is still in use, or -1.
  int overwrites = -1;
};

/// Lists every value that is in use, but for the ports, in the order in which they are written.
std::vector<Lifetime> lifetimes_of(const Schedule& schedule);

/// Whether each block of a kernel has all that it reads before it writes, and no other block reads that.
bool loads_before_storing(const KernelNode& kernel);

}  // namespace wefft
