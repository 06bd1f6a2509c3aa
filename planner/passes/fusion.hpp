// The pass that puts operators into the kernels of transforms.
#pragma once

#include <string>
#include <vector>

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Makes each group of pointwise operators one kernel with the generated transforms on its two sides, unless the
/// choices turn that off. Where it cannot, it adds the reason to `notes`.
void join_operators(Schedule& schedule, const Gpu& gpu, const Choices& choices, std::vector<std::string>& notes);

}  // namespace wefft
