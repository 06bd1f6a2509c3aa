// Where the ranks' shares of reductions are exchanged.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Lowering leaves all totals to the end, where they part no two nodes that could be fused. This moves those that later
/// operators read to just before them.
void hoist_totals(Schedule& schedule);

}  // namespace wefft
