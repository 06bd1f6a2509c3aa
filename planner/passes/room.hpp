// The passes that change an array's strides so that it needs no memory of its own.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Where kernels pad or truncate one after another on the same rank, gives their arrays the room of the largest, so
/// that they work in place, if that takes less workspace. Such arrays cannot pass through plane kernels, so it is done
/// only beside operators or slices, where memory comes first.
void grow_in_place(Schedule& schedule);

/// Gives an array that waits in the host's memory the ghosts and strides of the caller's, if it can then wait there.
void borrow_callers_layouts(Schedule& schedule);

}  // namespace wefft
