// The rules of a halo problem, and what follows from it alone.
#pragma once

#include <vector>

#include "wefft/problem.hpp"

namespace wefft {

/// The rest of the problem must be valid. Throws `BadRequest` with the value, the rule and the remedy.
void validate_halo(const Problem& problem);

/// The process grid of an automatic decomposition: even blocks that trade few cells.
std::vector<int> choose_halo_grid(const Problem& problem, int ranks);

/// Both, unless it is a halo of elements that cannot be added.
std::vector<Direction> directions_of(const Problem& problem);
/// Throws `BadRequest` for any other.
void require_direction(const Problem& problem, Direction direction);

}  // namespace wefft
