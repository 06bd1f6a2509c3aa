// An array as all ranks hold it, described without naming any of them.
#pragma once

#include <memory>

#include "planner/ir/program.hpp"
#include "planner/ir/split.hpp"
#include "planner/problem/storage.hpp"

namespace wefft {

/// The last planes of each block along its slowest dimension, which lie apart from the rest.
struct Spill {
  int dim = 0;
  Index planes = 0;
};

struct DistributedArray {
  Element element;
  Extents shape = {};
  Distribution distribution = {};
  Order order = {};
  /// A row along the fastest dimension takes `round_up(extent + row_slack, row_multiple)` elements.
  Index row_slack = 0;
  Index row_multiple = 1;
  /// If set, a rank stores one dense block after another, one for each rank of this distribution that shares points
  /// with it: the form of a send or receive buffer.
  Distribution packed_for = {};
  /// A caller's array may have layers of ghost cells along each dimension, and strides of its own on each rank.
  GhostLayers ghosts = {};
  std::shared_ptr<const std::vector<Extents>> own_strides = {};
  /// Where a capacity is given and not 0, kernels are made for any extent up to it, so one grid's spheres share them.
  Extents capacities = {};
  /// Each block may have unused points behind it along each dimension, into which a kernel pads it in place.
  Extents spare = {};
  /// A folded half spectrum ends inside its last column, so each member of the batch lacks these last points.
  std::optional<Box> missing = {};
  /// The sizes below leave the spill out.
  std::optional<Spill> spill = {};
  /// Its planes lie in the order in which a ring delivers them. The ring's own kernel takes them as they lie.
  std::optional<Shuffle> shuffle = {};

  bool is_packed() const { return !packed_for.empty(); }
  /// Whether the memory between its points belongs to the caller.
  bool has_gaps() const { return !ghosts.empty() || own_strides != nullptr; }
  bool is_dense() const {
    return row_slack == 0 && row_multiple == 1 && !has_gaps() && spare.empty() && !missing && !spill;
  }

  Box box(int rank) const { return block_of(shape, distribution, rank); }
  /// The extents of a block together with its ghosts and its spare points.
  Extents with_ghosts(Extents extents) const;
  /// Gives it the strides of an array of `room`, which differs only along whole dimensions.
  void make_room(const Extents& room);
  /// Pads its rows to a multiple of `bytes`, unless they are so short that padding would be most of them.
  void align_rows(Index bytes);
  DistributedArray with_batch(Index batch) const;
  /// One slice of a ring that shuffles.
  DistributedArray slice(const Shuffle& ring, Index part) const;
  Index missing_points(int rank) const { return missing ? volume(intersect(*missing, box(rank))) : 0; }
  /// The points of the rank's spill, and the elements that hold them.
  Box spilled_box(int rank) const;
  Index spilled_size(int rank) const;
  Index size(int rank) const;
  Index bytes(int rank) const { return size(rank) * element.bytes(); }
  /// The bytes of the largest block.
  Index most_bytes() const;
  /// The strides of a block with these extents and no gaps.
  Extents strides(Extents extents) const;
  Extents strides_of(int rank) const;
  /// The offset of the first point of the rank's box, in elements.
  Index offset_of(int rank) const;
  /// A rank's whole box as a piece of `value`.
  Piece block(int rank, int value) const { return {box(rank), rank, value, offset_of(rank), strides_of(rank)}; }

  Bound extent_bound(int dim) const { return extent_bound(dim, distribution); }
  /// The bound that the extent would have if the array were distributed as `blocks`.
  Bound extent_bound(int dim, const Distribution& blocks) const;
  /// The bound on the extents of the parts of those blocks.
  Bound part_bound(const Split& split, const Distribution& blocks) const;
  /// `order` without the dimensions along which no rank has a second point.
  Order effective_order() const;

  /// The same points, without gaps or padded rows.
  DistributedArray dense(const Distribution& blocks, const Order& memory_order) const;
  /// The array as messages to or from the ranks of `other`. It is not packed if those are runs of a dense block.
  DistributedArray packed(const Distribution& other, const Order& wire_order) const;

  /// The map through which a kernel on `rank` reaches its block of `kernel`, which may lie on other ranks.
  Map map(const Distribution& kernel, int rank, int value) const;
  /// The kernel takes the array in the parts of `split`. With `is_sliced`, each of those is an array of its own.
  MapForm form(const Distribution& kernel, const Split& split = {}, bool is_sliced = false) const;
  /// The piece of a slice that has one part of a piece or message of the whole array.
  Piece in_slice(const Piece& whole, const Split& split, int part, bool is_message) const;
  /// Leaves the missing points out of the pieces, which may cut one of them in two.
  Map without_missing(Map pieces) const;

  /// Moves the points of the spill out of a rank's one piece, into one of the next value.
  Map with_spill(Map pieces) const;

  /// The runs that `rank` sends to, or receives from, the ranks of `other`.
  std::vector<Message> messages(const Distribution& other, int rank, int value) const;
  /// Where the run that holds `box` starts on `rank`. It takes constant time if `other` is regular.
  Index message_offset(const Distribution& other, const Box& box, int rank) const;
};

/// Whether every line along `real_dim` (or, if that is -1, every point) has the same bytes in both, on every rank.
bool same_addresses(const DistributedArray& a, const DistributedArray& b, int real_dim = -1);

/// Whether both are parts of one array on every rank, with the same corner. Their shapes may differ.
bool are_parts_of_one(const DistributedArray& a, const DistributedArray& b);

/// A few ranks that between them have every pair of blocks that any rank has of the two.
std::vector<int> representative_ranks(const DistributedArray& a, const DistributedArray& b);
std::vector<int> representative_ranks(std::initializer_list<const DistributedArray*> arrays);

/// Whether `a` needs no more room than `b` on any rank.
bool fits_in(const DistributedArray& a, const DistributedArray& b);

/// The array that a storage of a valid problem describes.
DistributedArray callers_array(const Storage& storage, Element element, Extents shape, Distribution distribution);

/// A row of `length` elements on each rank.
DistributedArray on_each_rank(Element element, Index length, int ranks);

}  // namespace wefft
