// How wefft::mpi has the core make a C handle. Not part of the public interface.
#pragma once

#include <functional>

#include "wefft/context.hpp"
#include "wefft/wefft.h"

namespace wefft::detail {

/// Makes a handle for the context that `join` returns. An error's message starts with the name `function`.
WEFFT_API wefft_status create_c_context(const char* function,
                                        const std::function<Context(Device, const ContextOptions&)>& join,
                                        const wefft_options* options, wefft_context** context) noexcept;

}  // namespace wefft::detail
