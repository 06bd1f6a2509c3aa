#include "planner/ir/fold.hpp"

#include <algorithm>

namespace wefft {

Problem Fold::problem_of(const Problem& line) const {
  return {.shape = {rows, columns},
          .precision = line.precision,
          .batch = line.batch,
          .norm = line.norm,
          .in_place = line.in_place,
          .overwrite_source = line.overwrite_source,
          .wire = line.wire,
          .input = {.interleaved = line.input.interleaved},
          .output = {.order = fortran_order, .interleaved = line.output.interleaved},
          .adjoint = line.adjoint,
          .input_format = line.input_format};
}

std::optional<Box> Fold::missing_modes(const Extents& shape) const {
  const Index beyond = rows * shape[kColumnDim] - (length() / 2 + 1);
  if (beyond == 0) return {};
  Box corner{Extents(shape.size()), shape};
  corner.lower[kRowDim] = rows - beyond;
  corner.extent[kRowDim] = beyond;
  corner.lower[kColumnDim] = shape[kColumnDim] - 1;
  corner.extent[kColumnDim] = 1;
  return corner;
}

std::vector<Fold> folds_of(Index length, bool is_real) {
  std::vector<Fold> folds;
  for (Index rows : divisors_of(length)) {
    if (rows > 1 && rows <= length / rows) folds.push_back({rows, length / rows, is_real});
  }
  return folds;
}

Fold squarest_fold(Index length, bool is_real) {
  const std::vector<Fold> folds = folds_of(length, is_real);
  return folds.empty() ? Fold{1, length, is_real} : std::ranges::max(folds, {}, &Fold::rows);
}

}  // namespace wefft
