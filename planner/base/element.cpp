#include "planner/base/element.hpp"

namespace wefft {

Index Element::bytes() const {
  if (is_short) return 2;
  const Index parts = is_complex ? 2 : 1;
  if (wire == Wire::scaled16) return 4;  // a real number takes the room of a pair
  if (wire == Wire::bf16) return 2 * parts;
  return (wire == Wire::full && precision == f64 ? 8 : 4) * parts;
}

Element Element::narrowed(Wire format) const {
  const Element narrow{precision, is_complex, format};
  return narrow.bytes() < bytes() ? narrow : *this;
}

}  // namespace wefft
