// Operators that are ordinary C++ in the caller's own source. They need `wefft_add_operators` in its CMake.
#pragma once

#include <algorithm>
#include <complex>
#include <map>

#include "wefft/error.hpp"
#include "wefft/operator_arguments.hpp"
#include "wefft/pipeline.hpp"

#ifdef WEFFT_EXTRACTING
#define WEFFT_OPERATOR __attribute__((annotate("wefft::operator")))
#else
/// Marks an operator for `operator_of`. It stands before a function's return type, or between `struct` and the name of
/// a function object.
#define WEFFT_OPERATOR
#endif

namespace wefft {

namespace detail {

template <auto kFunction>
struct OperatorFunction {};

// Tools that read the source alone, such as clangd, never see the definition.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wundefined-internal"
#endif
/// `wefft_add_operators` generates the definition. Without that step, the linker's error shows this name as advice.
template <class Marked>
Operator add_this_source_to_wefft_add_operators();
#ifdef __clang__
#pragma clang diagnostic pop
#endif

inline Operator with_lengths(Operator made, const std::map<std::string, std::int64_t>& lengths) {
  for (const auto& [name, length] : lengths) {
    const auto port = std::ranges::find(made.ports, name, &Port::name);
    if (port == made.ports.end() || port->length == 0)
      throw BadRequest("the operator '" + made.name + "' has no Lookup or Bin '" + name + "' that could have a length");
    port->length = length;
  }
  return made;
}

}  // namespace detail

/// Makes an `Operator` of a function object that is marked with `WEFFT_OPERATOR`. Its members form one parameter, which
/// is named after its type. `lengths` gives the length of each `Lookup` and `Bin`, by the argument's name.
template <class FunctionObject>
Operator operator_of(const std::map<std::string, std::int64_t>& lengths = {}) {
#ifdef WEFFT_EXTRACTING  // instantiates what only the kernel calls
  if constexpr (requires { &FunctionObject::operator(); }) static_cast<void>(&FunctionObject::operator());
  if constexpr (requires { FunctionObject(); } && __is_empty(FunctionObject)) static_cast<void>(FunctionObject());
#endif
  return detail::with_lengths(detail::add_this_source_to_wefft_add_operators<FunctionObject>(), lengths);
}

/// Makes an `Operator` of a function that is marked with `WEFFT_OPERATOR`. `lengths` gives the length of each `Lookup`
/// and `Bin`, by the argument's name.
template <auto kFunction>
Operator operator_of(const std::map<std::string, std::int64_t>& lengths = {}) {
  using Marked = detail::OperatorFunction<kFunction>;
  return detail::with_lengths(detail::add_this_source_to_wefft_add_operators<Marked>(), lengths);
}

}  // namespace wefft
