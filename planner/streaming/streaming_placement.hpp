// Where the arrays between rounds wait.
#pragma once

#include <optional>
#include <vector>

#include "planner/ir/schedule.hpp"
#include "planner/streaming/rounds.hpp"

namespace wefft {

struct HostPlaces {
  /// Round `i` turns array `i` into array `i + 1`. The ends are the caller's.
  std::vector<DistributedArray> arrays;
  /// One in `Buffer::workspace` is spread over the GPUs, and has this offset on each.
  std::vector<Place> places;
  Index scratch_bytes = 0;
  /// On each GPU.
  Index resident_bytes = 0;
};

/// `whole` is the schedule of the problem on one rank, for the caller's arrays. With `resident_on` GPUs, the others
/// stay there; with 0 they take the least scratch. Empty if tiles would overwrite the source of later ones.
std::optional<HostPlaces> place_between_rounds(const Schedule& whole, const std::vector<Round>& rounds,
                                               int resident_on);

}  // namespace wefft
