// An array whose transform is known in closed form, so that a rank can check its block without the whole.
#pragma once

#include <complex>
#include <vector>

#include "wefft/problem.hpp"

namespace wefft {

/// The array is the outer product of one factor for the batch and one for each axis, and so is its unscaled spectrum.
/// This lists a 1 and then those factors, for the array that `reader` reads.
std::vector<std::complex<double>> known_factors(const Problem& problem, Direction reader);

}  // namespace wefft
