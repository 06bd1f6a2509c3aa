// The rules of a halo problem, and what follows from it alone.
#pragma once

#include <vector>

#include "wefft/problem.hpp"

namespace wefft {

/// The rest of the problem must be valid. Throws `BadRequest` with the value, the rule and the remedy.
void validate_halo(const Problem& problem);

/// The process grid of an automatic decomposition: even blocks that trade few cells.
std::vector<int> choose_halo_grid(const Problem& problem, int ranks);

}  // namespace wefft
