// Vector accesses and cuFFT need more than an element's alignment, so other arrays go through aligned stand-ins.
#pragma once

#include <span>

#include "runtime/plan/state.hpp"

namespace wefft {

/// Puts stand-ins in the place of the arrays that need them, and returns the copies that go around the call. Those
/// touch only the arrays' points.
Staging stage_unaligned(detail::PlanState& plan, Direction direction, std::span<Arguments> arguments);

}  // namespace wefft
