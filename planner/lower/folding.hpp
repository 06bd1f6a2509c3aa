// Whether the axis of a 1-D problem is folded for the four-step method, how, and what the caller sees of that.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/ir/distributed_array.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

struct Folding {
  std::optional<Fold> fold = {};
  /// Why the axis is not folded, if there are several ranks.
  std::string obstacle = {};
};

/// On several ranks the fold decides the layouts, so it does not depend on the batch, the precision, the device, the
/// engines or a pipeline. On one rank, two engines ask for a fold.
Folding folding_of(const Problem& problem, const Machine& machine, const std::vector<Engine>& engines);

inline bool is_folded(const Problem& problem, const DistributedArray& array) {
  return problem.shape.size() == 1 && array.shape.size() == 3;
}

/// A rank's part of a folded array along the problem's one axis, by dimension.
struct Range {
  Extents shape;
  Box box;
  Extents strides;
};
Range range_of(const Problem& problem, const DistributedArray& array, int rank);

}  // namespace wefft
