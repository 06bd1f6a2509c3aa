// The tables through which a kernel finds a point's piece, where blocks are not regular.
#pragma once

#include <vector>

#include "planner/ir/program.hpp"

namespace wefft {

/// The pieces' edges cut `box` into cells. Each of `dims` has a table, indexed from the box's corner, and the sum of a
/// point's entries is its cell. A last table gives each cell's piece. With one dimension, the one table gives the
/// piece.
std::vector<std::vector<int>> piece_tables(const Box& box, const Map& map, const std::vector<int>& dims);

}  // namespace wefft
