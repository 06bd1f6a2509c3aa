// The caller's arrays, from their descriptions in a valid problem.
#pragma once

#include <optional>

#include "planner/base/geometry.hpp"

namespace wefft {

/// The block's box, with the batch as dimension 0. An unset box is empty.
Box box_of(const Block& block, Index batch, int axes);

/// The layers of ghosts before and behind a block, along each dimension. Both lists are empty if there are none.
struct GhostLayers {
  Extents lower = {};
  Extents upper = {};

  bool empty() const { return lower.empty(); }
  Index both(int dim) const { return empty() ? 0 : lower[dim] + upper[dim]; }
};

GhostLayers ghosts_of(const Storage& storage, int axes);

/// The order that the storage names or, if it has strides, that its largest block has.
Order order_of(const Storage& storage, int axes);
/// The dense storage that has this order.
Storage storage_in(const Order& order);

/// The strides by dimension of a block whose extents, ghosts included, are these.
Extents given_strides(const Storage& storage, const Block& block, const Extents& extents);

/// The distribution of the caller's boxes, if it gives any.
std::optional<Distribution> given_distribution(const Storage& storage, const Extents& shape);

inline bool has_own_strides(const Block& block) { return !block.strides.empty() || block.batch_stride != 0; }

}  // namespace wefft
