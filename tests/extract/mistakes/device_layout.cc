// Compiled with -fshort-enums, which kernels are not.
#include "wefft/operator.hpp"

enum Side { left, right };
struct Settings {  // error: 'Settings' must have one layout on the host and on the device
  Side side;
  double gain;
};

WEFFT_OPERATOR void scale(wefft::op::Point<2>, double, Settings settings) {}  // error: 'scale' does not compile
