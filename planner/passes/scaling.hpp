// The pass that decides where a transform's result is scaled.
#pragma once

#include "planner/ir/schedule.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

/// Lowering scales after each transform. This moves the factor to the first kernel that can take it, so that values
/// cannot overflow where the result does not. The scaling gets a kernel of its own if the schedule has none, or if
/// cuFFT would come first for want of a generated transform.
void place_scales(Schedule& schedule, const Gpu& gpu);

}  // namespace wefft
