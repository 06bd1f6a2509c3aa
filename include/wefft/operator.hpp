// Operators that are ordinary C++ in the caller's own source. They need `wefft_add_operators` in its CMake.
#pragma once

#include <complex>

#include "wefft/operator_arguments.hpp"
#include "wefft/pipeline.hpp"

/// Marks a function, before its return type, or a function object, between `struct` and its name.
#ifdef WEFFT_EXTRACTING
#define WEFFT_OPERATOR __attribute__((annotate("wefft::operator")))
#else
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

}  // namespace detail

/// Makes an `Operator` of a marked function object. Its members form one parameter, which is named after its type.
template <class FunctionObject>
Operator operator_of() {
#ifdef WEFFT_EXTRACTING  // instantiates what only the kernel calls
  if constexpr (requires { &FunctionObject::operator(); }) static_cast<void>(&FunctionObject::operator());
  if constexpr (requires { FunctionObject(); } && __is_empty(FunctionObject)) static_cast<void>(FunctionObject());
#endif
  return detail::add_this_source_to_wefft_add_operators<FunctionObject>();
}

/// Makes an `Operator` of a marked function.
template <auto kFunction>
Operator operator_of() {
  return detail::add_this_source_to_wefft_add_operators<detail::OperatorFunction<kFunction>>();
}

}  // namespace wefft
