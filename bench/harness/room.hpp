// How much device memory a benchmark may take.
#pragma once

#include "planner/base/geometry.hpp"
#include "wefft/context.hpp"

namespace wefft::bench {

/// The bytes that every process can allocate while those that share its GPU do the same. The CPU has no known limit.
/// Collective.
Index room_per_process(const Context& context);

}  // namespace wefft::bench
