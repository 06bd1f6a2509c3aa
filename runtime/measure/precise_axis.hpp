// What a problem does along one of its axes, in long double: its kind, padding and scaling.
#pragma once

#include "planner/problem/dimensions.hpp"
#include "runtime/measure/precise_dft.hpp"

namespace wefft {

/// It is linear over the complex numbers, so it acts on each factor of a product alone. For that, an r2c axis gives a
/// complex line going backward, and the result is the real part of the whole product.
PreciseLine precise_axis(const Problem& problem, int axis, Direction direction, PreciseLine line);

}  // namespace wefft
