// The passes that remove data movements.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Folds each copy into a kernel beside it, as that kernel's load or store map.
void fuse_copies(Schedule& schedule);

/// Drops each copy that changes no address, or whose change the library can make through its strides.
void drop_copies(Schedule& schedule);

/// Where a halo needs no messages, one kernel fills the ghosts, or adds them, straight from the array.
void drop_local_moves(Schedule& schedule);

}  // namespace wefft
