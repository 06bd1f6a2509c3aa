// How a sweep's work is dealt to threads, and what it takes as arguments. Source and launches both follow this.
#pragma once

#include <vector>

#include "planner/ir/program.hpp"

namespace wefft {

enum class SweepKind {
  copy_rows,
  copy_segments,
  copy_transposed,
  symmetrize,
  transform,
  prologue,
  epilogue,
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
  /// Or it starts this far before the box and ends as far behind it, so that they line up with ghost cells.
  Index margin = 0;

  Index count(Index extent) const { return ceil_div(round_up(extent, multiple) + 2 * margin, step); }
};

/// The slowest digit first.
using Walk = std::vector<Digit>;

Index items_in(const Walk& walk, const Extents& extents);

struct MapArguments {
  /// A piece is an origin and then these strides; the others are literals.
  std::vector<int> stride_dims;
  /// The pieces are in device memory, and the argument is their address.
  bool in_table = false;
  /// The points stay in the block, so it has no arguments.
  bool is_held = false;
};

struct SweepShape {
  SweepKind kind = SweepKind::copy_rows;
  Walk walk;
  int threads = 0;
  int resident_blocks = 1;
  Index items_per_block = 1;
  int vector_width = 1;
  Index shared_bytes = 0;
  /// Rows along the walk's last digit end in sectors that are only partly stored, which it fetches into L2 first.
  bool has_ragged_gaps = false;

  /// With operators: the points that a thread loads at once, and whether a block takes every member of the batch.
  int rounds = 1;
  bool sums_batch = false;
  /// Of a transform beside operators: its lines' room in shared memory, which they all agree on.
  int line_points = 0;

  /// The arguments are, in 8-byte words: these extents, these corner indices, the addresses of the body's tables, and
  /// the two maps. A listed map starts with the addresses of its tables. Operators have their own after those.
  std::vector<int> extent_dims;
  std::vector<int> lower_dims;
  MapArguments load;
  MapArguments store;
};

struct KernelShape {
  std::vector<SweepShape> sweeps;
  /// With two sweeps: it numbers the planes, and their own walks stay within one.
  Walk planes;
  /// Some offset or item number does not fit in 31 bits.
  bool wide_indices = false;
  /// Its blocks reach one peer after another, so the last argument says with which block this rank begins.
  bool is_rotated = false;
};

/// The vectors that each thread stores of a segment of a row.
constexpr int kSegmentRounds = 4;

/// Of the square tile in which a copy turns such elements.
constexpr int transposed_side(Index element_bytes) { return element_bytes < 4 ? 64 : 32; }

/// The sweeps that have a struct and arguments each: the kernel's, with the transforms beside operators on their own.
std::vector<Sweep> parts_of(const KernelStep& kernel);
/// The one of them whose walk numbers the blocks.
int leading_part(const KernelStep& kernel);
/// It has a sweep for each part.
KernelShape shape_of(const KernelStep& kernel);

MapArguments map_arguments(const MapForm& form);

/// The body's ends, each with whether it is a prologue.
std::vector<std::pair<const LineEnd*, bool>> ends_of(const Body& body);

/// The largest extents of any rank.
Extents most_extents(const Sweep& sweep);

/// The blocks for the whole of a sweep, or for one of its planes.
Index blocks_for(const SweepShape& shape, const Extents& extents);

}  // namespace wefft
