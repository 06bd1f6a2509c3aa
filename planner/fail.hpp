// Throwing with a formatted message.
#pragma once

#include <fmt/core.h>

#include <utility>

#include "wefft/error.hpp"

namespace wefft {

template <class E, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw E(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace wefft
