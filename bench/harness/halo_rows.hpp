// Timing and checking halo plans.
#pragma once

#include <functional>
#include <string>

#include "bench/harness/row.hpp"
#include "wefft/plan.hpp"

namespace wefft::bench {

/// A pass is a plain copy of the ghosts that take part. In a local context, the figures have each kernel's share of
/// that copy's bandwidth. Collective.
Row measure_halo(const Context& context, Plan& plan, Direction direction, const std::string& name);

/// Measures the rows whose names contain `filter`, with all ranks on the context's first GPU.
void run_halo_rows(const Context& context, const std::string& filter, const std::function<void(Row)>& add);

}  // namespace wefft::bench
