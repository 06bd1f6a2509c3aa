// A sphere's modes, sorted into columns, and the columns dealt to ranks.
#pragma once

#include <vector>

#include "planner/problem/selection.hpp"

namespace wefft {

/// The dimensions, in the order in which the transform to the grid takes them. An r2c dimension is the last.
struct SphereDims {
  int along;
  int row;
  int plane;
};

/// A column has the modes from `lowest` to `highest` along the first dimension, but there may be holes.
struct Column {
  int row = 0;
  int plane = 0;
  int lowest = 0;
  int highest = -1;
  int rank = 0;

  int length() const { return highest - lowest + 1; }
};

struct Columns {
  /// They are sorted by rank, row and plane. A half sphere has the modes whose last nonzero coordinate is positive.
  std::vector<Column> columns;
  /// Some rank's list has modes of another's column.
  bool are_scattered = false;
};

/// The volume is negative for a left-handed lattice.
double cell_volume(const Sphere& sphere);

/// Throws `BadRequest` if the sphere does not fit the grid.
Columns columns_of(const Problem& problem, SphereDims dims, int ranks);

/// The coordinates along the three dimensions under which a column has this vector, and whether they are those of -G.
struct Mode {
  Mode(const WaveVector& vector, SphereDims dims, bool is_half)
      : along(vector[dims.along - 1]),
        row(vector[dims.row - 1]),
        plane(vector[dims.plane - 1]),
        is_mirrored(is_half && (plane != 0 ? plane
                                : row != 0 ? row
                                           : along) < 0) {
    if (!is_mirrored) return;
    along = -along;
    row = -row;
    plane = -plane;
  }

  int along, row, plane;
  bool is_mirrored;
};

/// A rectangle of rows and planes, whose places are numbered row by row.
struct CrossSection {
  int first_row = 0, last_row = -1, first_plane = 0, last_plane = -1;

  static CrossSection around(const std::vector<Column>& columns);
  Index size() const { return Index{last_row - first_row + 1} * (last_plane - first_plane + 1); }
  Index number_of(int row, int plane) const {
    return Index{row - first_row} * (last_plane - first_plane + 1) + (plane - first_plane);
  }
};

}  // namespace wefft
