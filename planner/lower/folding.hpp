// Whether the axis of a 1-D problem is folded for the four-step method, how, and what the caller sees of that.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/ir/distributed_array.hpp"
#include "planner/lower/four_step.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

struct Folding {
  std::optional<Fold> fold = {};
  /// Why there is none, on several ranks.
  std::string obstacle = {};
};

/// Of a problem's plain transform. On several ranks the fold decides the layouts, so it does not depend on the batch,
/// the precision, the device or the engines. On one, two engines ask for a fold.
Folding folding_of(const Problem& problem, const Machine& machine, const std::vector<Engine>& engines);

/// The c2c problem of the fold's shape, whose input is the caller's in C order, and whose output in Fortran order.
Problem folded(const Problem& problem, Fold fold);

/// Its sizes and elements as the caller holds them. A half spectrum is the first columns.
Dimensions folded_dimensions(const Problem& problem, const Problem& folded);

/// The caller's array that `reader` reads, split over the ranks between rows or between columns.
DistributedArray folded_array(const Problem& problem, const Problem& folded, int ranks, Direction reader);

inline bool is_folded(const Problem& problem, const DistributedArray& array) {
  return problem.shape.size() == 1 && array.shape.size() == 3;
}

/// A rank's part of such an array along the problem's one axis, by dimension.
struct Range {
  Extents shape;
  Box box;
  Extents strides;
};
Range range_of(const Problem& problem, const DistributedArray& array, Direction reader, int rank);

}  // namespace wefft
