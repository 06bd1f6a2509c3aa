// From a pipeline to the naive schedule: one chain of its transforms and operators, and a short one for each sum.
#pragma once

#include <vector>

#include "planner/lower/lowering.hpp"

namespace wefft {

/// `transform` is `transform_of(problem)`, whose phases and stages these are.
Schedule lower_pipeline(const Problem& problem, const Problem& transform, const Machine& machine,
                        const Choices& choices, const std::vector<Phase>& phases,
                        const std::vector<LocalTransform>& stages);

}  // namespace wefft
