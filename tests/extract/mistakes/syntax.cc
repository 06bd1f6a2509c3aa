// Not C++ at all.
#include "wefft/operator.hpp"

WEFFT_OPERATOR double misspelt(wefft::op::Point<2>, double u) {
  return velocity * u;  // error: use of undeclared identifier 'velocity'
}
