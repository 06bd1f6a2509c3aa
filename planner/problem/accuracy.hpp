// How far a right result may be from the exact one.
#pragma once

#include "wefft/problem.hpp"

namespace wefft {

/// Whether the problem is a reshape that keeps every bit.
bool moves_bits(const Problem& problem);

/// The relative L2 error that one transform of random data stays under, given its precision and wire format.
/// Operators may amplify it, so a pipeline has to keep only half the digits.
double error_bound(const Problem& problem);

}  // namespace wefft
