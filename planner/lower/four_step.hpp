// One long axis as two short ones. With point n = n0 * columns + n1 and mode k = k0 + k1 * rows, the DFT is one along
// n0, a twiddle by k0 * n1, and one along n1. So the spectrum is that array in Fortran order.
#pragma once

#include "planner/base/geometry.hpp"

namespace wefft {

struct Fold {
  Index rows = 1;
  Index columns = 1;
};

/// As square as can be, with `rows <= columns`. A prime has one row.
Fold fold_of(Index length);

/// For a complex array of the fold's shape, between its two transforms. After `mirror_weights` it also doubles.
Operator four_step_twiddle(Fold fold, Direction direction, bool is_real);

/// For a spectrum of the fold's shape whose first half is that of a real line: makes half the line the real part of
/// its backward transform. What lies past that half may be anything, NaN included.
Operator mirror_weights(Fold fold);

}  // namespace wefft
