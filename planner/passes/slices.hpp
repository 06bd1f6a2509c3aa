// Kernels that stay on one rank can take an array slice by slice, so that only a slice needs room between them.
#pragma once

#include <optional>

#include "planner/ir/schedule.hpp"

namespace wefft {

constexpr int kMostSlices = 256;

/// After copies are fused: slices each run of kernels with operators in it, where that takes less workspace. Without
/// `wanted`, the size of the arrays decides. Returns the number that gives the same schedule.
int slice_runs(Schedule& schedule, std::optional<int> wanted);

}  // namespace wefft
