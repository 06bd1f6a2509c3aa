// The naive schedule of a folded axis.
#pragma once

#include "planner/lower/lowering.hpp"

namespace wefft {

/// `stages` are those of `folded`: its axis 0, and then its axis 1. Without scaling, which `place_scale` adds.
Schedule lower_four_steps(const Problem& problem, const Problem& folded, const Machine& machine, const Choices& choices,
                          const std::vector<LocalTransform>& stages, Direction direction);

}  // namespace wefft
