#include "runtime/measure/array_tools.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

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
using device::BlockSums;
using device::kArrayDims;
using device::kArrayThreads;
using device::PlainCopy;

constexpr Index kVisitBlocksOnGpu = 512;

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

// In elements.
struct BlockDimension {
  Index extent = 1;
  Index stride = 0;
  Index whole_stride = 0;
  Index first_factor = 0;
};

// The slowest in memory first. The last, which makes the rows, is the fastest of those that keep a warp busy.
void order_for_rows(std::vector<BlockDimension>& dims) {
  std::ranges::stable_sort(dims, std::greater(), &BlockDimension::stride);
  constexpr Index kLongEnough = 16;
  const auto row = std::max_element(dims.rbegin(), dims.rend(), [&](const BlockDimension& a, const BlockDimension& b) {
    return std::min(a.extent, kLongEnough) < std::min(b.extent, kLongEnough);
  });
  std::rotate(row.base() - 1, row.base(), dims.end());
}

BlockArguments geometry_of(const BlockView& view, Index words) {
  const Layout& layout = view.layout;
  std::vector<BlockDimension> dims{{view.batch, layout.batch_stride(), product(layout.global_shape()), 1}};
  BlockArguments arguments{};
  for (int axis = 0; axis < count(layout.global_shape()); ++axis) {
    const BlockDimension before = dims.back();
    dims.push_back({layout.box().extent[axis], layout.strides()[axis],
                    before.whole_stride / layout.global_shape()[axis], before.first_factor + before.extent});
    arguments.whole_offset += layout.box().lower[axis] * dims.back().whole_stride * words;
  }
  order_for_rows(dims);
  dims.insert(dims.begin(), kArrayDims - dims.size(), {});
  arguments.rows = view.batch * volume(layout.box()) / dims.back().extent;
  for (int slot = 0; slot < kArrayDims; ++slot) {
    arguments.extents[slot] = dims[slot].extent;
    arguments.strides[slot] = dims[slot].stride * words;
    arguments.whole_strides[slot] = dims[slot].whole_stride * words;
    arguments.first_factors[slot] = dims[slot].first_factor;
  }
  arguments.block = static_cast<std::byte*>(view.data) + layout.offset() * layout.element_bytes();
  arguments.word_shift = std::countr_zero(static_cast<unsigned>(words));
  return arguments;
}

// After a 1, which the dimensions that the block lacks take.
Memory upload(Backend& backend, int local, const Factors& factors) {
  if (factors.empty()) return {};
  std::vector<std::complex<double>> list{1};
  for (const PreciseLine& line : factors) {
    for (const Precise& value : line) list.emplace_back(value);
  }
  Memory memory = backend.allocate(local, list.size() * sizeof list[0]);
  backend.copy(local, memory.get(), list.data(), list.size() * sizeof list[0]);
  return memory;
}

// Returns each thread's sums, unless it fills.
std::vector<BlockSums> visit(const Context& context, const BlockView& view, std::string_view action) {
  if (volume(view.layout.box()) == 0) return {};
  Backend& backend = *detail::Access::state(context)->backend;
  const auto [word, word_bytes] = view.values.is_bits              ? std::pair("unsigned short", 2)
                                  : view.layout.precision() == f32 ? std::pair("float", 4)
                                                                   : std::pair("double", 8);
  BlockArguments arguments = geometry_of(view, static_cast<Index>(view.layout.element_bytes()) / word_bytes);
  arguments.threads = visit_blocks(context) * kArrayThreads;
  std::vector<BlockSums> sums(action == "fill" ? 0 : arguments.threads);
  const Memory sums_there = backend.allocate(view.local, sums.size() * sizeof(BlockSums));
  const Memory factors = upload(backend, view.local, view.values.factors);
  arguments.whole = view.values.dense;
  arguments.factors = reinterpret_cast<const double*>(factors.get());
  arguments.sums = reinterpret_cast<BlockSums*>(sums_there.get());
  arguments.scale = view.scale;
  with_kernel(context, view.local, fmt::format("VisitBlock<{}, wefft::device::Visit::{}>", word, action),
              visit_blocks(context), &arguments, [](const Work& launch) { launch(nullptr); });
  if (!sums.empty()) backend.copy(view.local, sums.data(), sums_there.get(), sums.size() * sizeof(BlockSums));
  return sums;
}

}  // namespace

void fill(const Context& context, const BlockView& view) { visit(context, view, "fill"); }

Squares compare(const Context& context, const BlockView& view) {
  Squares total;
  for (const BlockSums& part : visit(context, view, "compare")) {
    total = {total.error + part.error, total.reference + part.squares};
  }
  return total;
}

Projection project(const Context& context, const BlockView& view) {
  Projection total;
  for (const BlockSums& part : visit(context, view, "project")) {
    total.sum += Precise(part.projection[0], part.projection[1]) + Precise(part.lost[0], part.lost[1]);
    total.squares += part.squares;
  }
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
