// The rules for the caller's boxes, orders, strides and ghosts.
#pragma once

#include <string_view>

#include "planner/base/geometry.hpp"

namespace wefft {

/// `shape` is the array's, by dimension, and `side` is "input" or "output". Throws `BadRequest`.
void validate_storage(const Storage& storage, const Extents& shape, int ranks, std::string_view side);

/// The part of that which concerns the strides of one rank's block, whose box has these extents by dimension.
void validate_strides(const Storage& storage, int rank, Extents extents, std::string_view side);

}  // namespace wefft
