// Dispatch on the kind that a variant holds, such that a kind without a case does not compile.
#pragma once

#include <type_traits>
#include <utility>
#include <variant>

namespace wefft {

/// Lets several kinds share a case, as in `[](const OneOf<A, B> auto&) {}`.
template <class Kind, class... Kinds>
concept OneOf = (std::is_same_v<Kind, Kinds> || ...);

/// Calls the case that takes what `value` holds. All cases must return the same type.
template <class Variant, class... Cases>
decltype(auto) match(Variant&& value, Cases&&... cases) {
  struct Overloads : std::decay_t<Cases>... {
    using std::decay_t<Cases>::operator()...;
  };
  return std::visit(Overloads{std::forward<Cases>(cases)...}, std::forward<Variant>(value));
}

}  // namespace wefft
