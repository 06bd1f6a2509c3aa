// What wefft costs the host: for one call, and for making a plan.
#pragma once

#include "bench/harness/measure.hpp"

namespace wefft::bench {

/// Adds `call_us` and `call_with_new_arrays_us` to the row, unless calls block the host.
void measure_calls(const Context& context, Plan& plan, const Reference& reference, const Trial& trial,
                   Direction direction, Row& row);

/// Adds `plan_cold_ms` and `plan_warm_ms`, with a kernel cache of its own. The libraries must be started already.
void measure_planning(const Context& context, const Problem& problem, const PlanOptions& options, Row& row);

/// Adds `load_ms`: `Plan::load` of a file with this plan's choices, on the slowest process. It includes allocating the
/// workspace. Needs NVRTC. Collective.
void measure_loading(const Context& context, const Plan& plan, Row& row);

}  // namespace wefft::bench
