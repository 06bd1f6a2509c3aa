#include "runtime/measure/array_tools.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/measure/timer.hpp"
#include "runtime/measure/tool_kernel.hpp"

// The host needs the kernels' argument types.
#define WEFFT_CPU_TWIN
#include "templates/arrays.cuh"

namespace wefft {

namespace {

using device::BlockArguments;
using device::BlockSums;
using device::kArrayDims;
using device::kArrayThreads;

constexpr Index kVisitBlocksOnGpu = 512;

Index visit_blocks(const Context& context) { return context.on_gpu() ? kVisitBlocksOnGpu : 1; }

// Its extent and strides count elements.
struct BlockDimension {
  Index extent = 1;
  Index stride = 0;
  Index whole_stride = 0;
  Index first_factor = 0;
};

// Sorts from the slowest in memory. The last, which makes the rows, is the fastest of those that keep a warp busy.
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
  std::vector<BlockDimension> dims{{layout.batch(), layout.batch_stride(), product(layout.global_shape()), 1}};
  BlockArguments arguments{};
  for (int axis = 0; axis < count(layout.global_shape()); ++axis) {
    const BlockDimension before = dims.back();
    dims.push_back({layout.box().extent[axis], layout.strides()[axis],
                    before.whole_stride / layout.global_shape()[axis], before.first_factor + before.extent});
    arguments.whole_offset += layout.box().lower[axis] * dims.back().whole_stride * words;
  }
  order_for_rows(dims);
  dims.insert(dims.begin(), kArrayDims - dims.size(), {});
  arguments.rows = layout.batch() * volume(layout.box()) / dims.back().extent;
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

// The factors follow a 1, which is the factor of the dimensions that the block does not have.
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
  if (volume(box_with_batch(view.layout)) == 0) return {};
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
  const ToolKernel kernel = make_tool_kernel(context, view.local, "#include \"templates/arrays.cuh\"",
                                             fmt::format("VisitBlock<{}, Visit::{}>", word, action), kArrayThreads);
  context.synchronize();
  kernel(visit_blocks(context), &arguments, nullptr);
  context.synchronize();
  if (!sums.empty()) backend.copy(view.local, sums.data(), sums_there.get(), sums.size() * sizeof(BlockSums));
  return sums;
}

}  // namespace

void fill(const Context& context, const BlockView& view) { visit(context, view, "fill"); }

Squares compare(const Context& context, const BlockView& view) {
  Squares total;
  for (const BlockSums& part : visit(context, view, "compare")) total += {part.error, part.squares};
  return total;
}

double relative_error(const Context& context, const Squares& own) {
  const Squares all{sum_over_processes(context, own.error), sum_over_processes(context, own.reference)};
  return all.error == 0 ? 0 : std::sqrt(all.error / all.reference);
}

Projection project(const Context& context, const BlockView& view) {
  Projection total;
  for (const BlockSums& part : visit(context, view, "project")) {
    total.sum += Precise(part.projection[0], part.projection[1]) + Precise(part.lost[0], part.lost[1]);
    total.squares += part.squares;
  }
  return total;
}

}  // namespace wefft
