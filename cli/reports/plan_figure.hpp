// Who owns what at each stage of a plan, and the steps between the stages.
#pragma once

#include <string>

#include "planner/planner.hpp"

namespace wefft::cli {

/// A whole SVG document.
std::string plan_figure(const Blueprint& blueprint, Direction direction);

}  // namespace wefft::cli
