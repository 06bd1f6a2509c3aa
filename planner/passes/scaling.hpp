// The pass that decides where a transform's result is scaled.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Lowering scales after each transform. This moves the factor to the first kernel that can take it, so that values
/// cannot overflow where the result does not. The scaling gets a kernel of its own if the schedule has none.
void place_scales(Schedule& schedule);

}  // namespace wefft
