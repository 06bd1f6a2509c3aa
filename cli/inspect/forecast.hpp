// All that the cost model says about a plan, as text and as JSON.
#pragma once

#include <string>

#include "cli/inspect/scaling.hpp"

namespace wefft {

/// Each gives the times of the program's steps, that of the slowest rank, and the tables of `scaling`.
std::string forecast_text(const Blueprint& blueprint, const Program& program, const Scaling& scaling);
std::string forecast_json(const Blueprint& blueprint, const Program& program, const Scaling& scaling);

}  // namespace wefft
