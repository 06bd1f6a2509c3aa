// The caller's arrays, from their descriptions in a valid problem.
#pragma once

#include <optional>

#include "planner/base/geometry.hpp"

namespace wefft {

/// By dimension. An unset box is empty.
Box box_of(const Block& block, Index batch, int axes);

/// By dimension, or empty if there are none.
Extents ghosts_of(const Storage& storage, int axes);

/// As the storage names it or, if it has strides, as its largest block has it.
Order order_of(const Storage& storage, int axes);

/// The strides by dimension of a block whose extents, ghosts included, are these.
Extents given_strides(const Storage& storage, const Block& block, const Extents& extents);

/// Empty unless the caller gives the boxes.
std::optional<Distribution> given_distribution(const Storage& storage, const Extents& shape);

inline bool has_own_strides(const Block& block) { return !block.strides.empty() || block.batch_stride != 0; }

}  // namespace wefft
