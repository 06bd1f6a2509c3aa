// One long axis as two short ones. With point n = n0 * columns + n1 and mode k = k0 + k1 * rows, the DFT is one along
// n0, a twiddle by k0 * n1, and one along n1. So the spectrum is that array in Fortran order.
#pragma once

#include "planner/geometry.hpp"

namespace wefft {

struct Fold {
  Index rows = 1;
  Index columns = 1;
};

/// As square as can be, with `rows <= columns`. A prime has one row.
Fold fold_of(Index length);

/// For a complex array of the fold's shape, between its two transforms.
Operator four_step_twiddle(Fold fold, Direction direction);

}  // namespace wefft
