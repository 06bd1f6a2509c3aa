// The tables through which a kernel finds a point's piece, where blocks are not regular.
#pragma once

#include <vector>

#include "planner/ir/program.hpp"

namespace wefft {

/// The pieces' edges cut `box` into cells. For each of `dims` there is a table by index from the box's corner, and the
/// sum of a point's entries is its cell. A last table gives each cell's piece; with one dimension, its own table does.
std::vector<std::vector<int>> piece_tables(const Box& box, const Map& map, const std::vector<int>& dims);

}  // namespace wefft
