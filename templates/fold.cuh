// The pointwise work of the four-step method, in which a line of `kLength` points is folded into rows and columns.
#pragma once

#include "templates/standard_complex.cuh"

namespace wefft::device {

/// Multiplies by `kGain` and by a root of unity, for a point whose two indices have this product.
template <long long kLength, int kSign, int kGain, class Real, size_t kCount>
WEFFT_DEVICE auto twiddled(std::array<std::complex<Real>, kCount> fields, long long product) {
  constexpr double kStep = kSign * 2 * 3.141592653589793 / double(kLength);
  // The smaller angle has the smaller rounding error.
  const auto root = std::polar(Real(kGain), Real(kStep * double(2 * product > kLength ? product - kLength : product)));
  for (std::complex<Real>& value : fields) value *= root;
  return fields;
}

/// The modes at the ends of a half spectrum are their own mirror images, and so are real.
template <long long kLength, class Real, size_t kCount>
WEFFT_DEVICE auto weighed(std::array<std::complex<Real>, kCount> fields, long long mode, Real at_ends) {
  for (std::complex<Real>& value : fields) {
    if (mode == 0 || 2 * mode == kLength) value = std::complex<Real>(value.real() * at_ends);
    if (2 * mode > kLength) value = std::complex<Real>(0);
  }
  return fields;
}

}  // namespace wefft::device
