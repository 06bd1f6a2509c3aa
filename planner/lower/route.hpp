// From the caller's problem to the plain transform that is lowered, and the phases that its array passes through.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/ir/distributed_array.hpp"
#include "planner/lower/phases.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

struct Route {
  /// The problem itself, the transform of a pipeline, or the two axes that one is folded into.
  Problem transform;
  /// The transform's sizes and elements as the caller holds them. A folded half spectrum is the first columns.
  Dimensions dimensions;
  std::vector<Phase> phases;
  std::optional<Fold> fold = {};
  /// Why the route is as it is, where a user may wonder.
  std::vector<std::string> notes = {};

  /// The caller's input (forward) or output (backward) array.
  DistributedArray array_read_by(Direction reader) const;
};

/// The choices must have their grid. Settling their engines does not change the result.
Route route_of(const Problem& problem, const Machine& machine, const Choices& choices);

/// The route that folds no axis.
Route unfolded_route(const Problem& problem, const std::vector<int>& grid);

}  // namespace wefft
