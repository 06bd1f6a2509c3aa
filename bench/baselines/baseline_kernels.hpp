// Launches the kernels of kernels.cuh, which are compiled when a benchmark needs them.
#pragma once

#include "runtime/measure/tool_kernel.hpp"

// The host needs the kernels' argument types and constants.
#define WEFFT_CPU_TWIN
#include "bench/baselines/kernels.cuh"

namespace wefft::bench {

using device::kBaselineRounds;
using device::kBaselineThreads;

/// Compiles `instance`, a type of kernels.cuh, for the first local rank.
ToolKernel make_baseline_kernel(const Context& context, std::string_view instance);

/// The time of a plain copy kernel on the first local rank, in ms.
double copy_ms(const Context& context, void* to, const void* from, std::size_t bytes);
/// The same for a kernel that only reads. It may write 16 bytes at `spare`.
double read_ms(const Context& context, void* spare, const void* from, std::size_t bytes);

}  // namespace wefft::bench
