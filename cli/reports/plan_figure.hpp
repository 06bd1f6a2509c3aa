// Draws which rank owns what in each array of a plan, and the steps between the arrays.
#pragma once

#include <string>

#include "planner/planner.hpp"

namespace wefft::cli {

/// Returns a whole SVG document.
std::string plan_figure(const Blueprint& blueprint, Direction direction);

}  // namespace wefft::cli
