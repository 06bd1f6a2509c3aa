// When each step ran on each rank, and the figures that follow from that.
#pragma once

#include <vector>

#include "runtime/plan/state.hpp"

namespace wefft {

/// Runs one execution. The result has every rank of the context, on every process. Collective.
Timeline record_timeline(detail::PlanState& plan, Direction direction, std::span<const Arguments> arguments);

/// The time that the slowest rank spent in these steps.
double busy_ms(const Timeline& timeline, const std::vector<int>& steps);

struct Shares {
  double compute_ms = 0;
  double transfer_ms = 0;
};

/// For a program without chunks. An exchange counts from when the last rank reaches it, since until then the others
/// wait for computation.
Shares shares_of(const Program& program, const Timeline& timeline);

}  // namespace wefft
