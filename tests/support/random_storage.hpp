// The ways in which callers hold their arrays.
#pragma once

#include <vector>

#include "planner/base/geometry.hpp"
#include "tests/support/random.hpp"

namespace wefft::test {

/// A box for each rank, by recursive bisection or as even or uneven bricks. Some may be empty or unset.
std::vector<Box> random_tiling(Random& random, const Extents& shape, int ranks);

/// Any of boxes, order, strides, ghosts and interleaving, or none.
Storage random_storage(Random& random, const Extents& shape, Index batch, int ranks);

/// From the slowest axis to the fastest.
std::vector<int> axes_in_order(const AxisOrder& order, int axes);
Index ghost_layers(const Storage& storage, int axis);

}  // namespace wefft::test
