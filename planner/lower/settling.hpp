// Checks the choices that lowering depends on, and fills in those that are open. These throw `BadRequest`.
#pragma once

#include "planner/ir/blueprint.hpp"
#include "planner/lower/transform_lowering.hpp"

namespace wefft {

std::vector<int> settle_grid(const Problem& problem, const Machine& machine, const std::vector<int>& fixed);

/// Settles the blueprint's engines, orders and row alignment, and adds its notes on them.
SettledTransform settle_transform(Route route, Blueprint& blueprint);

}  // namespace wefft
