// Rewrites of a schedule, in the order in which they run.
#pragma once

#include "planner/schedule.hpp"

namespace wefft {

/// Replaces pack, exchange and unpack by one kernel that stores into the next owners' memory.
void store_to_peers(Schedule& schedule);

/// Folds each copy into a kernel beside it, as that kernel's load or store map.
void fuse_copies(Schedule& schedule);

/// Drops each copy that changes no address, or whose change the library can make through its strides.
void drop_copies(Schedule& schedule);

/// Where rows, or the ranks' parts of them, start inside a sector of memory, the last redistribution loads from peers
/// instead of storing into them. Storing parts of sectors can double a sweep's time; loading them costs little.
void pull_ragged_rows(Schedule& schedule);

/// Gives the scaling to a kernel that is there anyway, or else to a new one.
void place_scale(Schedule& schedule, double factor);

}  // namespace wefft
