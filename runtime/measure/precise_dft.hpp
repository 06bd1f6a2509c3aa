// 1-D transforms in long double, which share nothing with the kernels that they check.
#pragma once

#include <complex>
#include <vector>

#include "wefft/problem.hpp"

namespace wefft {

using Precise = std::complex<long double>;
using PreciseLine = std::vector<Precise>;

/// The product is spelled out, since the standard one checks for infinity and takes several times as long.
inline Precise times(const Precise& a, const Precise& b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

Precise root_of_unity(std::size_t power, std::size_t order, Direction direction);

/// The unnormalised DFT, straight from its definition.
PreciseLine direct_dft(const PreciseLine& line, Direction direction);

/// The unnormalised DFT, in O(n log n) for long lines.
PreciseLine precise_dft(PreciseLine line, Direction direction);

/// Does what a problem does along one of its axes: its kind of transform, padding and scaling. That is linear over the
/// complex numbers, so it acts on each factor of a product alone. An r2c axis therefore gives a complex line going
/// backward, and the result is the real part of the whole product.
PreciseLine precise_axis(const Problem& problem, int axis, Direction direction, PreciseLine line);

}  // namespace wefft
