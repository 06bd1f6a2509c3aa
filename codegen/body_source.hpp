// The constants that describe a sweep's body and tile to its template.
#pragma once

#include <string>
#include <vector>

#include "codegen/sweep_shape.hpp"

namespace wefft {

/// Lines of the sweep's struct.
std::vector<std::string> body_constants(const Sweep& sweep, const SweepShape& shape);

}  // namespace wefft
