// Gives the kernel of a round trip's operators a factor of the axis before, so that each transform has a sweep less.
#pragma once

#include "planner/ir/schedule.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

/// It does so where the first transform's `factors` have such a kernel, or are open and the model gains. The second
/// transform then takes the same factors in reverse. Returns the nodes whose factors this has settled.
std::vector<int> join_outer_legs(Schedule& schedule, const Gpu& gpu, const Choices& choices);

/// If the node has outer legs, this counts the kernels behind it that mirror those before it.
int mirrored_kernels(const Schedule& schedule, int node);

}  // namespace wefft
