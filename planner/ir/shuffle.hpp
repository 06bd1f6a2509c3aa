// The order in which a ring delivers the planes of a dimension that its exchange gathers.
#pragma once

#include <algorithm>

#include "planner/base/geometry.hpp"

namespace wefft {

/// The dimension consists of regular blocks, which are each cut into parts of one thickness. First come the first parts
/// of all blocks, then their second parts, and so on. So what arrives fits where the parts that have left were.
struct Shuffle {
  int dim = 0;
  Index length = 0;
  int blocks = 1;
  Index thickness = 1;

  Index parts() const { return ceil_div(length, blocks * thickness); }
  /// The planes that all blocks together have in one part.
  Index planes_in(Index part) const { return std::min(blocks * thickness, length - part * blocks * thickness); }
  bool operator==(const Shuffle&) const = default;
};

}  // namespace wefft
