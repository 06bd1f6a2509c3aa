// Operators that run on another array than their problem's, and are told their place in the problem's all the same.
#pragma once

#include <string>
#include <vector>

#include "planner/four_step.hpp"

namespace wefft {

/// The integer parameter that says where a tile starts along a dimension.
std::string tile_start_port(int dim);

/// For tiles of `problem`, which are cut along `cut_dims`. The operator is in `space`.
Operator on_tiles(Operator user, const Problem& problem, Space space, const std::vector<int>& cut_dims);

/// A problem of one axis as one of two, whose arrays are the same bytes. With more than one row it must be c2c and
/// unpadded, and each of its transforms lacks the twiddle.
Problem on_two_axes(const Problem& problem, Fold fold);

}  // namespace wefft
