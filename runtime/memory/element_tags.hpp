// Converts between the planner's elements and the C++ types that callers pass.
#pragma once

#include <array>
#include <string_view>

#include "planner/ir/schedule.hpp"
#include "wefft/plan.hpp"

namespace wefft {

inline detail::ElementTag tag_of(Element element) {
  return static_cast<detail::ElementTag>(1 + (element.is_complex ? 2 : 0) + (element.precision == f64 ? 1 : 0));
}

inline std::string_view type_name(detail::ElementTag tag) {
  constexpr std::array kTypes{"", "float", "double", "std::complex<float>", "std::complex<double>"};
  return kTypes[static_cast<int>(tag)];
}

/// A port's element as the caller sees it. Inside the planner, a complex sum is two real ones.
inline Element element_of(const PortArray& port) {
  return {port.array.element.precision, port.port.type == PortType::complex};
}

}  // namespace wefft
