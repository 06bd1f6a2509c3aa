// An array as all ranks hold it, described without naming any of them.
#pragma once

#include "planner/program.hpp"

namespace wefft {

struct DistributedArray {
  Element element;
  Extents shape;
  Distribution distribution;
  Order order;
  /// A row along the fastest dimension takes `round_up(extent + row_slack, row_multiple)` elements.
  Index row_slack = 0;
  Index row_multiple = 1;
  /// If set, a rank stores one dense block after another, one for each rank of this distribution that shares points
  /// with it: the form of a send or receive buffer.
  Distribution packed_for = {};

  bool is_packed() const { return !packed_for.empty(); }
  bool is_dense() const { return row_slack == 0 && row_multiple == 1; }

  Box box(int rank) const { return block_of(shape, distribution, rank); }
  Index size(int rank) const;
  Index bytes(int rank) const { return size(rank) * element.bytes(); }
  /// Rank 0 always has the largest block.
  Index most_bytes() const { return bytes(0); }
  /// Of a block with these extents.
  Extents strides(const Extents& extents) const;

  Bound extent_bound(int dim) const;
  /// `order` without the dimensions along which no rank has a second point.
  Order effective_order() const;

  /// The array as messages to or from the ranks of `other`. Plain if those are runs of the plain array.
  DistributedArray packed(const Distribution& other, const Order& wire_order) const;

  /// The map through which a kernel on `rank` reaches its block of `kernel`, which may lie on other ranks.
  Map map(const Distribution& kernel, int rank, int value) const;
  MapForm form(const Distribution& kernel) const;

  /// The runs that `rank` sends to, or receives from, the ranks of `other`.
  std::vector<Message> messages(const Distribution& other, int rank, int value) const;
  /// Where the run that holds `box` starts on `rank`, in constant time.
  Index message_offset(const Box& box, int rank) const;
};

/// Whether every line along `real_dim` (or, if that is -1, every point) has the same bytes in both, on every rank.
bool same_addresses(const DistributedArray& a, const DistributedArray& b, int real_dim = -1);

/// Whether `a` needs no more room than `b` on any rank.
bool fits_in(const DistributedArray& a, const DistributedArray& b);

Order natural_order(int dims);

}  // namespace wefft
