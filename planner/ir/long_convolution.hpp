// Bluestein's convolution for a DFT whose largest prime is too large for one block. docs/kernels.md has the method.
#pragma once

#include "planner/base/geometry.hpp"

namespace wefft {

/// Its first FFT takes transposed radix steps, and so leaves the modes with their digits reversed. The second takes
/// them as they are. So all steps work in place, and the two in the middle share a kernel with the filter.
struct LongConvolution {
  /// These three describe the DFT that it computes.
  Index length = 0;
  bool is_real = false;
  Direction direction = Direction::forward;
  /// The factors of its cyclic length beside that of the middle kernel, from the middle outwards.
  Extents outer_factors = {};

  /// A real line has only half of its modes.
  Index inputs() const { return is_real && direction == Direction::backward ? length / 2 + 1 : length; }
  Index outputs() const { return is_real && direction == Direction::forward ? length / 2 + 1 : length; }

  /// The lags over which the filter fades to half on either side, past those that the DFT needs.
  Index fading_lags() const;
  Index least_cyclic_length() const;

  auto operator<=>(const LongConvolution&) const = default;
};

}  // namespace wefft
