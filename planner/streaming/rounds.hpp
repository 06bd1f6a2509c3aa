// A problem as rounds: passes over the whole array, each of which transforms some axes and is cut along the others.
#pragma once

#include <optional>
#include <vector>

#include "planner/ir/distributed_array.hpp"
#include "planner/lower/four_step.hpp"

namespace wefft {

/// The dimensions that are transformed together, in the order of the forward transform.
using AxisGroups = std::vector<std::vector<int>>;

struct Round {
  /// Of the whole array, with the kind none along the axes of other rounds.
  Problem problem;
  /// A pipeline runs forward.
  Direction direction = Direction::forward;
  /// From the slowest in memory to the fastest.
  std::vector<int> cut_dims = {};
  /// Dense.
  DistributedArray from = {};
  DistributedArray to = {};

  /// The batch, and the shape of `problem`.
  Extents extents() const;
  /// The same problem for a tile of such extents.
  Problem problem_of(const Extents& tile) const;
};

/// Each way to group the transformed axes, by the number of groups.
std::vector<AxisGroups> axis_groupings(const Problem& problem);

/// `source` and `target` are the caller's arrays. If the problem is a `fold`, this adds the twiddles.
std::vector<Round> rounds_of(const Problem& problem, Direction direction, const AxisGroups& groups,
                             const DistributedArray& source, const DistributedArray& target, std::optional<Fold> fold);

/// One that only moves such an array.
Round copying_round(const Problem& problem, const DistributedArray& array);

}  // namespace wefft
