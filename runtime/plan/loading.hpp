// Makes a plan's directions ready to run: compiles their kernels, loads them, and connects the ranks.
#pragma once

#include <functional>
#include <memory>

#include "runtime/plan/state.hpp"

namespace wefft {

/// Returns a binary that is at hand for a local rank, or null.
using KnownBinaries = std::function<std::shared_ptr<const std::string>(const KernelSource& source, int local)>;

/// Collective. The kernels of all these directions are compiled side by side.
void load_directions(detail::PlanState& plan, const std::vector<Direction>& directions,
                     const KnownBinaries& known = {});

/// Loads the direction if the plan's context left that to the first call. After an error it may be tried again.
void load_if_deferred(detail::PlanState& plan, Direction direction);

}  // namespace wefft
