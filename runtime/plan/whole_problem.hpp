// A process may give only its own blocks and wave vectors, and the planner needs those of all ranks.
#pragma once

#include <optional>

#include "runtime/team/team.hpp"
#include "wefft/problem.hpp"

namespace wefft {

/// Returns nothing if `own` is whole already. Collective. Throws `BadRequest` if only some processes give their own.
std::optional<Problem> whole_problem(Team& team, const Problem& own);

/// Collective. Throws `BadRequest` unless all processes have this whole problem.
void require_same_problem(Team& team, const Problem& problem);

}  // namespace wefft
