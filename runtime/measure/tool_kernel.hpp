// A kernel that is no part of a plan, such as one that fills an array.
#pragma once

#include <functional>
#include <string_view>

#include "planner/base/geometry.hpp"
#include "wefft/context.hpp"

namespace wefft {

/// Launches on a stream of the rank's GPU. On the CPU it runs at once.
using ToolKernel = std::function<void(Index blocks, void* arguments, Stream stream)>;

/// Compiles `instance`, a type of `wefft::device` that `code` defines or includes, for a local rank.
ToolKernel make_tool_kernel(const Context& context, int local, std::string_view code, std::string_view instance,
                            int threads);

}  // namespace wefft
