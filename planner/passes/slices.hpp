// Kernels that stay on one rank can take an array slice by slice, so that only a slice needs room between them.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

constexpr int kMostSlices = 256;

/// Slices each run of kernels where that takes less workspace. If the choices leave the number open, the size of the
/// arrays beside operators decides, and a schedule without operators stays whole.
void slice_runs(Schedule& schedule, Choices& choices);

}  // namespace wefft
