// The verifier's checks of a halo: that every ghost meets the cell that it stands for, once, and nothing else moves.
#pragma once

#include <span>
#include <vector>

#include "planner/verify/memory_checks.hpp"

namespace wefft {

/// Checks that each move fits the kernel, and joins points that differ only by periods. Throws `InternalError`.
void check_moves(std::span<const Program> programs, StepId id, const MoveStep& kernel);

/// Checks one rank's array, inbox and outbox. `uses` has a list for each program. Throws `InternalError`.
void check_halo_values(std::span<const Program> programs, int owner, const std::vector<std::vector<Use>>& uses,
                       const StepOrder& order);

}  // namespace wefft
