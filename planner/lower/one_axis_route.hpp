// The way of a 1-D array: folded, through columns and rows, or with each line whole on one rank.
#pragma once

#include "planner/lower/itinerary.hpp"

namespace wefft {

Itinerary one_axis_itinerary(const Problem& problem, const Machine& machine, const std::vector<Engine>& engines);

}  // namespace wefft
