// Operators that run on another array than their problem's, and are told their place in the problem's all the same.
#pragma once

#include <string>
#include <vector>

#include "planner/lower/four_step.hpp"

namespace wefft {

/// The integer parameter that says where a tile starts along a dimension.
std::string tile_start_port(int dim);

/// For tiles of `problem`, which are cut along `cut_dims`. The operator is in `space`.
Operator on_tiles(Operator user, const Problem& problem, Space space, const std::vector<int>& cut_dims);

/// A problem of one axis as one of two. With more than one row it must be unpadded and c2c or r2c, and each of its
/// transforms lacks the twiddle. Its arrays are the same bytes, but for such an r2c: that is out of place, has a whole
/// spectrum, and has a third axis of one point, whose transform makes the numbers complex.
Problem on_two_axes(const Problem& problem, Fold fold);

}  // namespace wefft
