// 1-D transforms in long double, which share nothing with the kernels that they check.
#pragma once

#include <complex>
#include <vector>

#include "wefft/problem.hpp"

namespace wefft::cli {

using Precise = std::complex<long double>;
using PreciseLine = std::vector<Precise>;

/// Unnormalised, and straight from the definition.
PreciseLine direct_dft(const PreciseLine& line, Direction direction);

/// The same, but in O(n log n) for lines that are too long for that.
PreciseLine precise_dft(PreciseLine line, Direction direction);

}  // namespace wefft::cli
