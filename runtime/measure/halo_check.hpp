// Checking a halo plan on the host, from its public layouts alone.
#pragma once

#include <cstdint>
#include <span>

#include "wefft/plan.hpp"

namespace wefft {

/// Fills the arrays with seeded numbers, ghosts and gaps included. Collective.
void fill_halo_arrays(const Plan& plan, std::span<const Arguments> arrays, std::uint64_t seed = 0);

/// Fills the arrays, runs once, and returns the relative L2 error of the cells that should change. It is infinite if
/// any other cell has changed, or if an element that is not a number is wrong. Collective.
double halo_error(Plan& plan, Direction direction, std::span<const Arguments> arrays, std::uint64_t seed = 0);

}  // namespace wefft
