// What a program costs one rank, counted from its steps.
#pragma once

#include "planner/ir/program.hpp"

namespace wefft {

struct Cost {
  /// Reads and writes of the rank's block by a kernel, and axes of library transforms.
  int sweeps = 0;
  /// Redistributions, by messages or by kernels that reach into peers.
  int exchanges = 0;
  Index memory_bytes = 0;
  Index sent_bytes = 0;
};

/// Where work is cut into chunks, only the first chunk counts its sweeps and exchanges.
Cost cost_of(const Program& program, const Step& step);
Cost cost_of(const Program& program);

}  // namespace wefft
