#include "bench/baselines/baseline_kernels.hpp"

#include <algorithm>

#include "baseline_source.hpp"
#include "runtime/measure/timer.hpp"

namespace wefft::bench {

ToolKernel make_baseline_kernel(const Context& context, std::string_view instance) {
  return make_tool_kernel(context, 0, kBaselineSource, instance, kBaselineThreads);
}

namespace {

double streaming_ms(const Context& context, std::string_view instance, void* to, const void* from, std::size_t bytes) {
  using Bytes = device::PlainCopy::Bytes;
  device::PlainCopy::Arguments arguments{static_cast<Bytes*>(to), static_cast<const Bytes*>(from),
                                         bytes / sizeof(Bytes)};
  const Index blocks = ceil_div(static_cast<Index>(arguments.count), Index{kBaselineThreads} * kBaselineRounds);
  const ToolKernel kernel = make_baseline_kernel(context, instance);
  return graph_ms(context, [&](Stream stream) { kernel(std::max<Index>(1, blocks), &arguments, stream); });
}

}  // namespace

double copy_ms(const Context& context, void* to, const void* from, std::size_t bytes) {
  return streaming_ms(context, "PlainCopy", to, from, bytes);
}

double read_ms(const Context& context, void* spare, const void* from, std::size_t bytes) {
  return streaming_ms(context, "PlainRead", spare, from, bytes);
}

}  // namespace wefft::bench
