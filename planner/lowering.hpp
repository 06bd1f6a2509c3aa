// From a problem to the naive schedule, in which every data movement is a step of its own.
#pragma once

#include <vector>

#include "planner/axis_body.hpp"
#include "planner/machine.hpp"
#include "planner/schedule.hpp"
#include "planner/stages.hpp"

namespace wefft {

/// The caller's input (forward) or output (backward) array: the one that `direction` reads.
DistributedArray source_array(const Problem& problem, const std::vector<Stop>& stops, Direction direction);

/// Without scaling, which `place_scale` adds.
Schedule lower(const Problem& problem, const Machine& machine, const Choices& choices, const std::vector<Stop>& stops,
               std::vector<Stage> stages, Direction direction);

}  // namespace wefft
