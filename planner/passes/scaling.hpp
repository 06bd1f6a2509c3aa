// The pass that decides where a transform's result is scaled.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Lowering scales after each transform. This moves the factor to the first kernel that can take it, so that values
/// cannot overflow where the result does not. Only a schedule without any kernel gets one for it.
void place_scales(Schedule& schedule);

}  // namespace wefft
