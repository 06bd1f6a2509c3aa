// A real axis is folded as a complex one, whose spectrum has every mode. The caller's arrays end after mode n/2, which
// is within a column.
#pragma once

#include <vector>

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Gives the ends and the fields of the fold's schedule the columns and strides that they have in that of the `line`.
void restrict_to_line(Schedule& folded, const Schedule& line);

/// In any fold, the line's tables are fields. This gives them the strides of tables, even beside interleaved fields.
void lay_out_tables(Schedule& folded, const Schedule& line);

/// The parts of `box` that such an array has, if each of its members has so many `points`. Each is dense in a tile.
std::vector<Box> parts_within(const Box& box, const DistributedArray& array, Index points);

/// Of each member of a port that is a field or a table in the line's schedule.
Index points_of(const PortArray& port);

}  // namespace wefft
