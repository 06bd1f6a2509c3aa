// Checks the rules that every pass must keep, so that a fault shows in the pass that made it.
#pragma once

#include <string_view>

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Each value is written once, before it is read, and each node's arrays and parts suit it. Throws `InternalError`,
/// which names the `pass`.
void verify(const Schedule& schedule, std::string_view pass);

}  // namespace wefft
