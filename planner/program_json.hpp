// A program as JSON.
#pragma once

#include <string>

#include "planner/planner.hpp"

namespace wefft {

/// Its costs, boxes, choices, values and steps.
std::string to_json(const Blueprint& blueprint, const Program& program);

}  // namespace wefft
