// The type of an array's points.
#pragma once

#include "planner/base/geometry.hpp"

namespace wefft {

struct Element {
  Precision precision = f64;
  bool is_complex = true;
  /// How it is stored. Kernels compute in `precision` all the same.
  Wire wire = Wire::full;
  /// Two bytes, which are only ever moved.
  bool is_short = false;

  Index bytes() const;
  Element widened() const { return {precision, is_complex, Wire::full, is_short}; }
  /// Unchanged if `format` would save nothing.
  Element narrowed(Wire format) const;
  bool operator==(const Element&) const = default;
};

}  // namespace wefft
