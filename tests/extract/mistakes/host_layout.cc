// A struct that has the same size for both compilers, and another order.
#include "wefft/operator.hpp"

struct Settings {  // error: 'Settings' must have one layout on the host and on the device
#ifdef WEFFT_EXTRACTING
  double gain, offset;
#else
  double offset, gain;
#endif
};

WEFFT_OPERATOR double scale(wefft::op::Point<2>, double u, Settings settings) { return u * settings.gain; }
const wefft::Operator scaling = wefft::operator_of<scale>();
