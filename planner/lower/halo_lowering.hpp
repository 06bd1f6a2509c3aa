// The naive schedules of a halo: each rank packs its messages, exchanges them, and unpacks or adds what it receives.
#pragma once

#include <vector>

#include "planner/ir/schedule.hpp"
#include "planner/lower/schedule_builder.hpp"

namespace wefft {

/// Gives a schedule for each direction in which the halo runs. The choices must have their grid.
std::vector<Schedule> lower_halo(const Problem& problem, const Machine& machine, const Choices& choices);

/// Appends the nodes that fill or add the ghosts of the current value, which must be an array of the caller's.
void append_halo(ScheduleBuilder& builder, const Halo& settings, Ghosts action, const Problem& problem, int ranks);

}  // namespace wefft
