// From a problem to the naive schedule, in which every data movement is a step of its own.
#pragma once

#include <vector>

#include "planner/axis_body.hpp"
#include "planner/machine.hpp"
#include "planner/route.hpp"
#include "planner/schedule.hpp"

namespace wefft {

/// One generated axis, or the neighbouring axes of one library transform.
struct Stage {
  Distribution distribution;
  /// The slowest first.
  std::vector<int> dims;
  Engine engine = Engine::generated;
  Order order = {};
  std::shared_ptr<const Selection> selection = {};
};

/// The forward transform's stages, with their default orders. `engines` has one entry for each axis.
std::vector<Stage> make_stages(const Problem& problem, const std::vector<Stop>& stops,
                               const std::vector<Engine>& engines);

/// The caller's input (forward) or output (backward) array: the one that `direction` reads.
DistributedArray source_array(const Problem& problem, const std::vector<Stop>& stops, Direction direction);

/// Without scaling, which `place_scale` adds.
Schedule lower(const Problem& problem, const Machine& machine, const Choices& choices, const std::vector<Stop>& stops,
               std::vector<Stage> stages, Direction direction);

}  // namespace wefft
