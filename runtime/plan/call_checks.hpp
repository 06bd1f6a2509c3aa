// What every kind of plan checks of a call, such as the types of its arrays. The checks throw `BadRequest`.
#pragma once

#include <array>
#include <string_view>

#include "planner/planner.hpp"
#include "runtime/memory/memory_map.hpp"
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

/// The name of the array that a direction reads.
std::string_view side_name(Direction direction);

void check_element(const Blueprint& blueprint, Direction reader, detail::ElementTag given, bool either_side);
void require_pipeline(const Problem& problem, bool wanted);
void check_pointers(const Program& program, bool in_place, const Arguments& arguments);
/// NCCL registers the buffers of a captured exchange, and can hang on one that spans virtual mappings.
void check_workspace_for_nccl(const Blueprint& blueprint, const MemoryMap& map, int gpu, const void* workspace);

}  // namespace wefft
