// Kernels that stay on one rank can take an array slice by slice, so that only a slice needs room between them.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Settles the number of a pipeline's slices. It comes before the factors, since joined axes leave fewer to slice
/// along.
void choose_slices(const Schedule& schedule, Choices& choices);

constexpr int kMostSlices = 256;

/// Slices each run of kernels where that takes less workspace. If the choices leave the number open, the size of the
/// arrays beside operators decides, and a schedule without operators stays whole.
void slice_runs(Schedule& schedule, const Choices& choices);

}  // namespace wefft
