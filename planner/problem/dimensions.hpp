// A problem in the planner's terms.
#pragma once

#include <optional>
#include <vector>

#include "planner/base/element.hpp"

namespace wefft {

/// A valid problem's sizes by dimension.
struct Dimensions {
  explicit Dimensions(const Problem& problem);

  std::vector<Kind> kinds;
  /// The lengths of the transforms, after padding.
  Extents lengths;
  /// The shapes of the caller's input and output. For a sphere, `spectrum` is that of the whole grid.
  Extents real_space;
  Extents spectrum;
  /// The dimension whose kind is r2c, if there is one.
  std::optional<int> real_dim;
  Element input_element;
  Element output_element;
};

/// The kind of each axis.
std::vector<Kind> axis_kinds(const Problem& problem);

/// The length is a floating-point number, so that one which is far over the limit can still be refused.
double padded_length(const Problem& problem, int axis);

/// Whether the kind is a DCT, a DST or the half-complex transform.
inline bool keeps_real(Kind kind) { return kind > r2c; }

}  // namespace wefft
