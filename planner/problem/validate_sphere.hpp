// The rules for a problem with a sphere.
#pragma once

#include "wefft/problem.hpp"

namespace wefft {

/// Throws `BadRequest`. What depends on the modes is left to `sphere_route`.
void validate_sphere(const Problem& problem, int ranks);

}  // namespace wefft
