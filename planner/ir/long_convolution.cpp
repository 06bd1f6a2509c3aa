#include "planner/ir/long_convolution.hpp"

#include <cmath>

namespace wefft {

// At a distance d from the middle of its fade, the filter is within exp(-pi d^2 / 2 length) of the chirp or of zero.
Index LongConvolution::fading_lags() const {
  return static_cast<Index>(std::ceil(5 * std::sqrt(static_cast<double>(length))));
}

// One fade may wrap around onto the other. Rounding its place to a whole mode adds up to one lag.
Index LongConvolution::least_cyclic_length() const { return inputs() + outputs() + 2 * fading_lags(); }

}  // namespace wefft
