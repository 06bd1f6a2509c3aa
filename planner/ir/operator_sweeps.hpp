// A sweep with operators, seen as its parts: the transforms on their two sides, and the lines that a block holds.
#pragma once

#include "planner/ir/program.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

/// The map of a side whose points stay in the block, in the order of the sweep's leading map.
MapForm held_form(const Sweep& sweep);

/// The transform before or after the operators, as a plain sweep between one of the sweep's maps and the block.
Sweep transform_sweep(const Sweep& sweep, bool is_before);

/// What the operators reduce over their points.
struct Reductions {
  explicit Reductions(const Apply& apply);

  /// The real numbers of the reductions without bins, which each thread keeps.
  int numbers = 0;
  /// The real numbers of all bins, which each warp keeps in shared memory.
  Index bin_numbers = 0;

  bool any() const { return numbers + bin_numbers > 0; }
};

/// How a block holds the lines of a line operator.
struct WholeLines {
  /// The elements from one point of a line to the next. The number is odd, so threads along a line meet other banks.
  Index pitch = 1;
  /// Where each of the operator's ports starts if it is scratch, and then the end, in bytes.
  std::vector<Index> offsets;
};

WholeLines whole_lines(const Apply& apply, int lines);

/// One thread works on each line, and all load and store them. Throws `Unsupported` if a block cannot hold one.
Tile line_operator_tile(const Apply& apply, const Gpu& gpu);

}  // namespace wefft
