// 1-D transforms in long double, which share nothing with the kernels that they check.
#pragma once

#include <complex>
#include <vector>

#include "wefft/problem.hpp"

namespace wefft {

using Precise = std::complex<long double>;
using PreciseLine = std::vector<Precise>;

/// Spelled out, since the checks for infinity in a complex product take several times as long.
inline Precise times(const Precise& a, const Precise& b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

Precise root_of_unity(std::size_t power, std::size_t order, Direction direction);

/// Unnormalised, and straight from the definition.
PreciseLine direct_dft(const PreciseLine& line, Direction direction);

/// The same, but in O(n log n) for lines that are too long for that.
PreciseLine precise_dft(PreciseLine line, Direction direction);

}  // namespace wefft
