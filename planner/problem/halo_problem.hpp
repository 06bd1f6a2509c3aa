// The rules of a halo problem, and what follows from it alone.
#pragma once

#include "planner/base/geometry.hpp"

namespace wefft {

/// The rest of the problem must be valid. Throws `BadRequest` with the value, the rule and the remedy.
void validate_halo(const Problem& problem);

/// These are by dimension, for a problem whose lists have valid lengths. A period is 0 where there is none.
Extents halo_widths(const Problem& problem);
Extents halo_periods(const Problem& problem);

}  // namespace wefft
