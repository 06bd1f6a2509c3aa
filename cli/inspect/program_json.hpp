// A program as JSON.
#pragma once

#include <string>
#include <string_view>

#include "planner/planner.hpp"

namespace wefft {

/// Writes the program's costs, boxes, choices, values and steps. `modelled`, unless empty, is the JSON of its forecast.
std::string to_json(const Blueprint& blueprint, const Program& program, std::string_view modelled = {});

}  // namespace wefft
