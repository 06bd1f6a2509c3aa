// The last pass: gives each array a buffer, at the same offset on every rank.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Whether each block has all that it reads before it writes, and no other block reads that.
bool loads_before_storing(const Operation& operation);

/// Whether any placement exists. A pass keeps a rewrite only if one still does.
bool can_place(const Schedule& schedule);

/// The bytes that `place_arrays` would take.
Index least_workspace(Schedule schedule);

/// Takes the least workspace, using the caller's arrays as scratch where that is allowed and they have room.
void place_arrays(Schedule& schedule);

}  // namespace wefft
