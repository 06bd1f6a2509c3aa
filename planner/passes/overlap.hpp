// The passes that cut exchanges, and the work beside them, into chunks: one travels while the next is computed.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

constexpr int kMostChunks = 64;

/// As many as leave the messages large enough to fill a link.
int default_chunks(const Schedule& schedule);

/// Before copies are fused: gives each exchange the dimension along which it hides the most work, and makes that the
/// slowest in its messages, so that each chunk of one is a run.
void choose_chunks(Schedule& schedule, int most_chunks);

/// After plane kernels are joined: lets each exchange overlap as much of that work as three buffers allow, and leaves
/// the rest whole.
void overlap_chunks(Schedule& schedule);

/// Whether its work allows it.
bool can_be_cut_along(const Operation& operation, int dim);
/// Whether the operation has chunks, and its maps or its library call can follow them.
bool can_cut_into_chunks(const Schedule& schedule, int operation);

}  // namespace wefft
