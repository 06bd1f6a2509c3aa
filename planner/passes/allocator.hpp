// The last pass: gives each value its memory, at the same offset on every rank.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Large arrays and slices start at multiples of this many bytes.
constexpr Index kArrayAlignment = 256;

/// Takes the least memory, using the caller's arrays as scratch where that is allowed and they have room.
void place_values(Schedule& schedule);

/// Whether any placement exists. A pass keeps a rewrite only if one still does.
bool can_place(const Schedule& schedule);

/// The bytes that `place_values` would take, of the ranks' workspace and the host's scratch together.
Index least_memory(Schedule schedule);

}  // namespace wefft
