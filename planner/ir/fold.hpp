// One long axis as two short ones, for the four-step method. With point n = n0 * columns + n1 and mode
// k = k0 + k1 * rows, the DFT is one along n0, a twiddle by k0 * n1, and one along n1. So the spectrum is that array
// in Fortran order.
#pragma once

#include <optional>
#include <vector>

#include "planner/base/geometry.hpp"

namespace wefft {

struct Fold {
  /// The dimensions of n0 and n1, which count the rows and the columns.
  static constexpr int kRowDim = 1;
  static constexpr int kColumnDim = 2;

  Index rows = 1;
  Index columns = 1;
  /// A real line is computed as a complex one, of whose spectrum the caller has the first half.
  bool is_real = false;

  /// Whether a folded array in this order is the line's spectrum.
  static bool holds_spectrum(const Order& order) {
    return std::ranges::find(order, kColumnDim) < std::ranges::find(order, kRowDim);
  }

  Index length() const { return rows * columns; }
  /// The c2c problem of the fold's shape, whose input is the line's in C order, and whose output in Fortran order.
  Problem problem_of(const Problem& line) const;
  /// The end of the last column of a half spectrum of this shape, which lies past mode n/2.
  std::optional<Box> missing_modes(const Extents& shape) const;
};

/// Every fold with at least two rows, and no more rows than columns.
std::vector<Fold> folds_of(Index length, bool is_real = false);

/// The fold with the most rows. A prime has one row.
Fold squarest_fold(Index length, bool is_real = false);

}  // namespace wefft
