// The naive schedule of a streamed array: each round uploads its slices, runs a plan on each, and downloads them.
#pragma once

#include <vector>

#include "planner/streaming/slicing.hpp"

namespace wefft {

/// The schedules on one rank that describe the caller's arrays.
struct CallersArrays {
  /// The first is that of the caller's problem, and the second that of the problem which the rounds share: the same
  /// without a fold, or else the fold's.
  const Schedule& given;
  const Schedule& streamed;
  std::optional<Fold> fold;

  /// One of `streamed`'s arrays, with the points and strides that it has in the caller's memory.
  DistributedArray source() const;
  DistributedArray target() const;
  DistributedArray port(int number) const;
};

/// Between the rounds the array is spread over the GPUs if it is `held`, and else waits in the host's memory. In place
/// of each sum, the schedule's port has the slices' shares of it, one after another.
Schedule lower_rounds(const CallersArrays& callers, const std::vector<SlicedRound>& rounds, int gpus, bool held);

}  // namespace wefft
