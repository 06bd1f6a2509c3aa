// A planned problem. It is the same on every rank, and its size does not grow with their number.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "planner/ir/schedule.hpp"

namespace wefft {

struct Blueprint {
  Problem problem;
  Machine machine;
  /// The choices leave nothing open.
  Choices choices;
  /// Why the planner chose as it did, where a user may wonder.
  std::vector<std::string> notes;
  /// If the problem does not run backward, that schedule has no nodes, and only gives the layout of the result.
  std::array<Schedule, 2> schedules;
  /// A workspace is made this many times as large as the plan needs, so that other k-points' plans can share it.
  double headroom = 1;
  /// The caller's limit, which bounds the headroom too.
  std::size_t most_workspace_bytes = SIZE_MAX;

  const Schedule& schedule(Direction direction) const { return schedules[static_cast<int>(direction)]; }
  Index workspace_bytes() const { return std::max(schedules[0].workspace_bytes, schedules[1].workspace_bytes); }
};

}  // namespace wefft
