// A name that a kernel's library has, but not for these arguments.
#include "wefft/operator.hpp"

using Complex = std::complex<double>;

WEFFT_OPERATOR Complex angle(wefft::op::Mode<2>, Complex u) {  // error: 'angle' does not compile with a kernel's
  return std::acos(u);  // error: no matching function for call to 'acos'
}
