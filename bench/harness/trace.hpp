// A timeline as Chrome's trace events, which Perfetto opens.
#pragma once

#include <string>

#include "runtime/plan/state.hpp"

namespace wefft::bench {

/// `timeline` has every rank. Each is a process, with a track for its exchanges and one for its other steps.
std::string to_trace_events(const Blueprint& blueprint, Direction direction, const Timeline& timeline);

}  // namespace wefft::bench
