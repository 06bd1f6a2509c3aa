// The transforms that ranks compute between exchanges, with their engines and their orders in memory.
#pragma once

#include <memory>
#include <vector>

#include "planner/lower/phases.hpp"

namespace wefft {

/// One generated axis, or the neighbouring axes of one library transform.
struct LocalTransform {
  Distribution distribution;
  /// The slowest dimension comes first.
  std::vector<int> dims;
  Engine engine = Engine::generated;
  Order order = {};
  std::shared_ptr<const Selection> selection = {};
};

/// The forward direction's local transforms, with their default orders. `engines` has one entry for each axis.
std::vector<LocalTransform> local_transforms_of(const Problem& problem, const std::vector<Phase>& phases,
                                                const std::vector<Engine>& engines);

/// Whether the transform's last dimension is the fastest that has more than one point.
bool runs_along_rows(const LocalTransform& local, const Dimensions& dimensions);

}  // namespace wefft
