// How far a right result may be from the exact one.
#pragma once

#include "wefft/problem.hpp"

namespace wefft {

/// The relative L2 error that one transform of random data stays under, given its precision and wire format.
double error_bound(const Problem& problem);

}  // namespace wefft
