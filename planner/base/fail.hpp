// Throws an error with a formatted message.
#pragma once

#include <fmt/core.h>

#include <utility>

#include "wefft/error.hpp"

namespace wefft {

/// The problem is beyond a stated limit of the kernels or the GPU. Callers see `Unsupported`, since another engine or
/// card may serve it; the command counts it as a bad request.
class OverLimit : public Unsupported {
 public:
  using Unsupported::Unsupported;
};

template <class E, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw E(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace wefft
