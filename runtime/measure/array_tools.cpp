#include "runtime/measure/array_tools.hpp"

#include <fmt/core.h>

#include <numeric>

#include "build_config.hpp"
#include "codegen/kernel_cache.hpp"
#include "runtime/measure/timer.hpp"

#if WEFFT_HAVE_CUDA
#include "runtime/gpu/gpu_tasks.hpp"
#endif
#if WEFFT_HAVE_CPU
#include "runtime/cpu/host_kernel.hpp"
#endif

// For the argument types.
#define WEFFT_HOST_TWIN
#include "templates/arrays.cuh"

namespace wefft {

namespace {

using device::BlockArguments;
using device::kArrayDims;
using device::kArrayThreads;
using device::PlainCopy;

constexpr Index kVisitBlocksOnGpu = 1024;

// Compiles one of the kernels, and calls `use` with a function that launches it.
void with_kernel(const Context& context, int local, std::string_view instance, [[maybe_unused]] Index blocks,
                 [[maybe_unused]] void* arguments, [[maybe_unused]] const std::function<void(const Work&)>& use) {
  const KernelSource source{"wefft_array_tool",
                            fmt::format("#include \"templates/arrays.cuh\"\nusing Kernel = "
                                        "wefft::device::{};\nWEFFT_KERNEL(wefft_array_tool, Kernel, {}, 1)\n",
                                        instance, kArrayThreads),
                            kArrayThreads};
  const std::string binary =
      KernelCache().binaries(*detail::Access::state(context)->backend->compiler(local), {source})[0];
#if WEFFT_HAVE_CUDA
  if (context.on_gpu()) {
    const cuda::GpuScope scope(context.gpu(local));
    const GpuKernel kernel(source, binary);
    context.synchronize();
    use([&](Stream stream) {
      const CUlaunchConfig config{static_cast<unsigned>(blocks), 1, 1, kArrayThreads, 1, 1, 0, stream, nullptr, 0};
      cuda::check(cuda::driver().launch(&config, kernel.parameters().func, &arguments, nullptr), "launch a kernel");
    });
    return context.synchronize();
  }
#endif
#if WEFFT_HAVE_CPU
  const LoadedHostKernel kernel(source, binary);
  std::minstd_rand random;
  use([&](Stream /*stream*/) { kernel.launch(blocks, arguments, random); });
#endif
}

Index visit_blocks(const Context& context) { return context.on_gpu() ? kVisitBlocksOnGpu : 1; }

void visit(const Context& context, const BlockView& view, double* sums) {
  const Layout& layout = view.layout;
  const Index parts = layout.is_complex() ? 2 : 1;
  BlockArguments arguments{
      view.data, view.whole.dense, view.whole.factors, {}, layout.is_complex(), sums, view.scale, 0, 1, 0, {}, {}, {}};
  arguments.threads = visit_blocks(context) * kArrayThreads;
  std::fill(std::begin(arguments.extents), std::end(arguments.extents), 1);
  Index whole_stride = parts;
  int slot = kArrayDims;
  Index first_factor = std::accumulate(layout.global_shape().begin(), layout.global_shape().end(), 1 + view.batch);
  for (int axis = count(layout.global_shape()) - 1; axis >= -1; --axis) {
    const bool is_row = --slot == kArrayDims - 1;
    const Index extent = axis < 0 ? view.batch : layout.box().extent[axis];
    arguments.extents[slot] = extent * (is_row ? parts : 1);
    arguments.strides[slot] = (axis < 0 ? layout.batch_stride() : layout.strides()[axis]) * parts;
    arguments.whole_strides[slot] = whole_stride;
    if (!is_row) arguments.rows *= extent;
    first_factor -= axis < 0 ? view.batch : layout.global_shape()[axis];
    arguments.first_factors[slot] = first_factor + (axis < 0 ? 0 : layout.box().lower[axis]);
    if (axis < 0) break;
    arguments.whole_offset += layout.box().lower[axis] * whole_stride;
    whole_stride *= layout.global_shape()[axis];
  }
  with_kernel(context, view.local,
              fmt::format("VisitBlock<{}, {}>", layout.precision() == f32 ? "float" : "double", sums != nullptr),
              visit_blocks(context), &arguments, [](const Work& launch) { launch(nullptr); });
}

}  // namespace

void fill(const Context& context, const BlockView& view) { visit(context, view, nullptr); }

Squares compare(const Context& context, const BlockView& view) {
  Backend& backend = *detail::Access::state(context)->backend;
  std::vector<Squares> partial(visit_blocks(context) * kArrayThreads);
  const Memory sums = backend.allocate(view.local, partial.size() * sizeof(Squares));
  visit(context, view, reinterpret_cast<double*>(sums.get()));
  backend.copy(view.local, partial.data(), sums.get(), partial.size() * sizeof(Squares));
  Squares total;
  for (const Squares& part : partial) total = {total.error + part.error, total.reference + part.reference};
  return total;
}

double copy_ms(const Context& context, void* to, const void* from, std::size_t bytes) {
  PlainCopy::Arguments arguments{static_cast<PlainCopy::Bytes*>(to), static_cast<const PlainCopy::Bytes*>(from),
                                 bytes / sizeof(PlainCopy::Bytes)};
  const Index blocks =
      std::max<Index>(1, ceil_div(static_cast<Index>(arguments.count), Index{kArrayThreads} * PlainCopy::kRounds));
  double ms = 0;
  with_kernel(context, 0, "PlainCopy", blocks, &arguments, [&](const Work& launch) { ms = graph_ms(context, launch); });
  return ms;
}

}  // namespace wefft
