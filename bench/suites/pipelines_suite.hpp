// The suite `pipelines`: operators in the transforms' kernels, against cuFFT with kernels between its calls.
#pragma once

#include <functional>
#include <string>

#include "bench/harness/row.hpp"
#include "wefft/context.hpp"

namespace wefft::bench {

/// Runs the cases whose names contain `filter`, with all ranks on the context's GPU.
void run_pipelines_suite(const Context& context, const std::string& filter, const std::function<void(Row)>& add);

}  // namespace wefft::bench
