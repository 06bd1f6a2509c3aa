// The passes that let kernels reach into other ranks' memory, in place of messages.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Where all ranks that trade data are peers, the packing kernel stores into the next owners' memory, and the exchange
/// goes. Where only some are, it stores their messages into their receive buffers, and the exchange has the rest.
void store_to_peers(Schedule& schedule);

/// Where rows, or the ranks' parts of them, start inside a sector of memory, the last redistribution loads from peers
/// instead of storing into them. Storing parts of sectors can double a sweep's time; loading them costs little.
void pull_ragged_rows(Schedule& schedule);

/// Operators cannot pull, so beside them this pads or packs the rows that a transform would store into peers out of
/// line.
void align_rows_in_peers(Schedule& schedule);

/// Stores a rank's own message where it would arrive, which spares its copy, if that takes no more workspace.
void bypass_own_messages(Schedule& schedule);

}  // namespace wefft
