// A few numbers by which two plans' results can be compared, whatever their layouts.
#pragma once

#include <complex>
#include <vector>

#include "runtime/measure/array_tools.hpp"

namespace wefft {

/// An array's sums with several sets of random weights of modulus 1, and its sum of squares times the number of sets.
struct Fingerprint {
  std::vector<std::complex<double>> projections;
  double squares = 0;
  /// The array is rounding errors, as a divergence that should vanish is, so no two plans need agree on it.
  bool is_noise = false;
};

/// `blocks` are those of the local ranks. Collective.
Fingerprint fingerprint_of(const Context& context, const std::vector<BlockView>& blocks);

/// Estimates the largest relative L2 error of the arrays. It is NaN if a result is not finite, or all are noise.
double error_between(const std::vector<Fingerprint>& actual, const std::vector<Fingerprint>& expected);

}  // namespace wefft
