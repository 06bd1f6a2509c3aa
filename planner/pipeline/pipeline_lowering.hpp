// From a pipeline to the naive schedule: one chain of its transforms and operators, and a short one for each sum.
#pragma once

#include <vector>

#include "planner/lowering.hpp"

namespace wefft {

/// `transform` is `transform_of(problem)`, whose stops and stages these are.
Schedule lower_pipeline(const Problem& problem, const Problem& transform, const Machine& machine,
                        const Choices& choices, const std::vector<Stop>& stops, const std::vector<Stage>& stages);

}  // namespace wefft
