// A problem as rounds: passes over the whole array, each of which transforms some axes and is cut along the others.
#pragma once

#include <optional>
#include <vector>

#include "planner/lower/pipeline_lowering.hpp"

namespace wefft {

/// One way to deal the axes of a problem, or of its fold, to rounds.
struct Grouping {
  Problem problem;
  /// Each group's dimensions are transformed together. They are in the order of the forward transform.
  std::vector<std::vector<int>> groups;
  std::optional<Fold> fold = {};
};

struct Round {
  /// The round's problem is for the whole array, and has the kind none along the axes of other rounds.
  Problem problem;
  /// Its sliced dimensions go from the slowest in memory to the fastest.
  SliceOf slice_of;
  /// The direction in which `problem` runs. A pipeline always runs forward.
  Direction direction = Direction::forward;
  /// The whole arrays that it reads and writes, without gaps.
  DistributedArray from = {};
  DistributedArray to = {};

  const std::vector<int>& sliced_dims() const { return slice_of.sliced_dims; }
  /// The batch, and the shape of `problem`.
  Extents extents() const;
  /// The same problem for a slice of such extents.
  Problem problem_of(const Extents& slice) const;
};

/// Lists the groupings by their number of groups, the fewest first.
std::vector<Grouping> groupings_of(const Problem& problem);

/// `whole` is the caller's problem, and `streamed` a schedule of the grouping's problem.
std::vector<Round> rounds_of(const Problem& whole, const Grouping& grouping, const Schedule& streamed);

/// A round that only moves such an array.
Round copying_round(const Problem& problem, const DistributedArray& array);

}  // namespace wefft
