// The type of an array's points.
#pragma once

#include "planner/base/geometry.hpp"

namespace wefft {

struct Element {
  Precision precision = f64;
  bool is_complex = true;
  /// The format in which it is stored. Kernels compute in `precision` all the same.
  Wire wire = Wire::full;
  /// The element is two bytes, which are only ever moved.
  bool is_short = false;
  /// It takes the room of the wire's bf16, and holds IEEE's half precision.
  bool is_f16 = false;

  Index bytes() const {
    if (is_short) return 2;
    if (wire == Wire::scaled16) return 4;  // a real number takes the room of a pair
    const Index part = wire == Wire::bf16 ? 2 : wire == Wire::full && precision == f64 ? 8 : 4;
    return is_complex ? 2 * part : part;
  }
  Element widened() const { return {precision, is_complex, Wire::full, is_short}; }
  /// The element as `format` stores it, or unchanged if that would save nothing.
  Element narrowed(Wire format) const {
    const Element narrow{precision, is_complex, format};
    return narrow.bytes() < bytes() ? narrow : *this;
  }
  Element in_format(Format format) const {
    return format == Format::full ? *this : Element{precision, is_complex, Wire::bf16, false, format == Format::f16};
  }
  bool operator==(const Element&) const = default;
};

}  // namespace wefft
