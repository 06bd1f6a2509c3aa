// The passes that only a pipeline has.
#pragma once

#include <string>
#include <vector>

#include "planner/ir/schedule.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

/// Before any other pass: makes each group of pointwise operators one kernel with the generated transforms on its two
/// sides. Where it cannot, it adds the reason to `notes`.
void join_operators(Schedule& schedule, const Gpu& gpu, std::vector<std::string>& notes);

/// Where kernels pad or truncate one after another on the same rank, gives their arrays the room of the largest, so
/// that they work in place. It does so only if that takes less workspace.
void grow_in_place(Schedule& schedule);

}  // namespace wefft
