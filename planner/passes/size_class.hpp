// The two sizes of array that the choice of kernels tells apart, so that most batch counts of a shape share theirs.
#pragma once

#include "planner/ir/schedule.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

/// Whether the time of the schedule's kernels is that of moving their bytes. That of a small one is mostly latency.
bool is_large(const Schedule& schedule, const Gpu& gpu);

/// The form of a kernel's sweep, for the models. If its batch count is an argument, it has a typical one of its class.
Sweep typical_sweep(const Schedule& schedule, int node, const Gpu& gpu);

}  // namespace wefft
