// Chooses the process grid of a decomposition.
#pragma once

#include <vector>

#include "planner/base/groups.hpp"
#include "wefft/problem.hpp"

namespace wefft {

/// The grids of up to three sides that an automatic decomposition chooses from, slabs first.
std::vector<std::vector<int>> possible_grids(int axes, int ranks);

/// The process grid that the problem's decomposition stands for. An automatic one keeps traffic within `nodes`.
std::vector<int> choose_grid(const Problem& problem, int ranks, const Groups& nodes = {});

}  // namespace wefft
