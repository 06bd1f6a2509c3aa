// Going backward, slabs exchange after their first axis. Complex axes commute, so their last can come before that too.
#pragma once

#include <optional>

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Gives the backward schedule with its last transform first, if it has only one before its exchange, several behind
/// it, and all are plain and complex. Its copies must not be fused yet.
std::optional<Schedule> hoisted(Schedule schedule);

/// Does that if `Choices::hoist` asks for it. The order of the axes decides the last bits, so it is a choice of its
/// own.
void hoist_last_axis(Schedule& schedule, const Choices& choices);

}  // namespace wefft
