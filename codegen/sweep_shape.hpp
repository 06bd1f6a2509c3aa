// How a sweep's work is dealt to threads. The source and the launch both follow this.
#pragma once

#include <string_view>
#include <vector>

#include "planner/ir/brick.hpp"

namespace wefft {

/// The template that runs a sweep. Each can also do the work of the body nodes that need an earlier one.
enum class SweepKind {
  copy_rows,
  copy_segments,
  copy_transposed,
  epilogue,
  prologue,
  symmetrize,
  reverse_digits,
  untangle,
  transform,
  on_points,
  on_lines,
  between_transforms
};

/// One digit of the number of a work item: it counts along `dim` in units of `step` points.
struct Digit {
  int dim = 0;
  Index step = 1;
  /// The extent is rounded up to this, so that items line up with padded rows.
  Index multiple = 1;
  /// Items start this many points before the box and end as many behind it, so that they line up with ghost cells.
  Index margin = 0;

  Index count(Index extent) const { return ceil_div(round_up(extent, multiple) + 2 * margin, step); }
};

/// A walk numbers a sweep's work items. Its slowest digit comes first.
using Walk = std::vector<Digit>;

Index items_in(const Walk& walk, const Extents& extents);

struct SweepShape {
  SweepKind kind = SweepKind::copy_rows;
  Walk walk;
  int threads = 0;
  int resident_blocks = 1;
  Index items_per_block = 1;
  int vector_width = 1;
  Index shared_bytes = 0;
  /// Rows along the walk's last digit end in sectors that are only partly stored, which the kernel prefetches into L2.
  bool has_ragged_gaps = false;

  /// With operators, a thread loads `rounds` points at once, and a block takes the whole batch if it sums over that.
  int rounds = 1;
  /// A block with bins does that many times, since its bins cost as much as many points.
  Index turns = 1;
  bool sums_batch = false;
  /// The points that a line takes in shared memory, on which operators and the transforms beside them agree.
  int line_points = 0;
  /// The points of that side stay in the block, between a transform and the operators, so it has no map.
  bool holds_source = false;
  bool holds_target = false;
};

/// A sweep that has a struct of its own in the source. The transforms beside operators are parts of their own.
struct KernelPart {
  Sweep sweep;
  std::string_view name = "Sweep";
  /// These name members of `device::Reuse`.
  std::string_view load_reuse = "unknown";
  std::string_view store_reuse = "unknown";
  SweepShape shape = {};
};

struct KernelShape {
  std::vector<KernelPart> parts;
  /// The index of the part whose walk numbers the blocks.
  int leading = 0;
  /// In a plane kernel, this walk numbers the planes, and those of the two parts stay within one plane.
  Walk planes;
  /// Some offset or item number does not fit in 31 bits.
  bool wide_indices = false;
  /// The blocks reach one peer after another, so each rank begins with another block.
  bool is_rotated = false;
  /// If the kernel has legs, its parts are those, and then any operators.
  BrickLayout brick;

  bool has_legs() const { return !brick.legs.empty(); }
};

/// The vectors that each thread stores of a segment of a row.
constexpr int kSegmentRounds = 4;

/// The side of the square in which a copy transposes elements of this size.
constexpr int transposed_side(Index element_bytes) { return element_bytes < 4 ? 64 : 32; }

/// The side of the squares that a reversal of digits swaps.
Index swapped_side(const DigitReversal& digits);

KernelShape shape_of(const KernelStep& kernel);

/// The largest extents of any rank.
Extents most_extents(const Sweep& sweep);

/// The number of blocks for the whole of a sweep, or for one of its planes.
Index blocks_for(const SweepShape& shape, const Extents& extents);

}  // namespace wefft
