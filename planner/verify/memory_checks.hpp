// The verifier's checks of one rank's memory, against all the steps of any rank that touch it.
#pragma once

#include <span>
#include <vector>

#include "planner/ir/pieces.hpp"
#include "planner/verify/step_order.hpp"

namespace wefft {

/// One sweep's reads, or its writes, of one value on one rank.
struct Use {
  StepId step;
  int sweep = 0;
  int value = 0;
  bool writes = false;
  Pieces pieces;
};

/// Checks that each point is written once and before it is read, and that none is overwritten while it may be in use.
/// For a halo it checks only the latter. `owner` is an index into the programs. Throws `InternalError`.
void check_memory(std::span<const Program> programs, int owner, const std::vector<Use>& uses, const StepOrder& order);

}  // namespace wefft
