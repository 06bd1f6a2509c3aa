// Rewrites of a schedule, in the order in which they run.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Where all ranks that trade data are peers, the packing kernel stores into the next owners' memory, and the exchange
/// goes. Where only some are, it stores their messages into their receive buffers, and the exchange has the rest.
void store_to_peers(Schedule& schedule, int ranks);

/// Folds each copy into a kernel beside it, as that kernel's load or store map.
void fuse_copies(Schedule& schedule);

/// Drops each copy that changes no address, or whose change the library can make through its strides.
void drop_copies(Schedule& schedule);

/// Where rows, or the ranks' parts of them, start inside a sector of memory, the last redistribution loads from peers
/// instead of storing into them. Storing parts of sectors can double a sweep's time; loading them costs little.
void pull_ragged_rows(Schedule& schedule);

/// Pads the rows that a transform would store into peers out of line, for a pipeline, whose operators cannot pull.
void align_rows_in_peers(Schedule& schedule);

/// Gives the scaling to a kernel that is there anyway, or else to a new one.
void place_scale(Schedule& schedule, double factor);

/// Stores a rank's own message where it would arrive, which spares its copy, if that takes no more workspace.
void bypass_own_messages(Schedule& schedule);

}  // namespace wefft
