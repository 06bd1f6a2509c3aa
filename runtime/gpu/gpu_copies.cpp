// Strided copies on a stream.
#include <algorithm>
#include <limits>

#include "runtime/gpu/gpu_backend.hpp"

namespace wefft {

void enqueue_copy(const StridedCopy& copy, cudaStream_t stream) {
  constexpr Index kLargestPitch = std::numeric_limits<int>::max();
  // One call takes the innermost loop as its rows, and the next as its planes if those are whole rows apart.
  StridedCopy outer = copy;
  const auto take_loop = [&](const auto& suits) -> std::optional<StridedCopy::Loop> {
    if (outer.loops.empty() || !suits(outer.loops.back())) return {};
    const StridedCopy::Loop loop = outer.loops.back();
    outer.loops.pop_back();
    return loop;
  };
  const auto rows = take_loop([&](const StridedCopy::Loop& loop) {
    const auto [least, most] = std::minmax(loop.from_stride, loop.to_stride);
    return least >= copy.run_bytes && most <= kLargestPitch;
  });
  const auto planes = take_loop([&](const StridedCopy::Loop& loop) {
    const auto is_whole_rows = [&](Index stride, Index pitch) {
      return stride % pitch == 0 && stride / pitch >= rows->count && stride <= kLargestPitch;
    };
    return rows && is_whole_rows(loop.from_stride, rows->from_stride) && is_whole_rows(loop.to_stride, rows->to_stride);
  });

  const auto enqueue = [&](std::byte* to, const std::byte* from) {
    if (!rows) return cudaMemcpyAsync(to, from, copy.run_bytes, cudaMemcpyDefault, stream);
    if (!planes) {
      return cudaMemcpy2DAsync(to, rows->to_stride, from, rows->from_stride, copy.run_bytes, rows->count,
                               cudaMemcpyDefault, stream);
    }
    const auto size = [](Index number) { return static_cast<std::size_t>(number); };
    cudaMemcpy3DParms box{};
    box.srcPtr = {const_cast<std::byte*>(from), size(rows->from_stride), size(copy.run_bytes),
                  size(planes->from_stride / rows->from_stride)};
    box.dstPtr = {to, size(rows->to_stride), size(copy.run_bytes), size(planes->to_stride / rows->to_stride)};
    box.extent = {size(copy.run_bytes), size(rows->count), size(planes->count)};
    box.kind = cudaMemcpyDefault;
    return cudaMemcpy3DAsync(&box, stream);
  };
  outer.for_each_run(0, outer.runs(),
                     [&](std::byte* to, const std::byte* from) { cuda::check(enqueue(to, from), "copy an array"); });
}

// Executions share the stand-ins, so their copies take turns as their steps do.
void GpuBackend::copy_in(const Staging& staging) {
  for (const auto& [local, points] : staging.in) {
    const cuda::GpuScope scope(ranks_[local].gpu);
    cudaStream_t stream = staging.arguments[local].stream;
    static_cast<GpuWorkspaceLock*>(staging.workspace_lock)->acquire(stream, cuda::capture_state(stream));
    enqueue_copy(points, stream);
  }
}

// The first rank's stream has run the steps, and only its GPU can record the lock's events.
void GpuBackend::copy_out(const Staging& staging) {
  if (staging.out.empty()) return;
  auto& workspace_lock = *static_cast<GpuWorkspaceLock*>(staging.workspace_lock);
  cuda::GpuScope scope(ranks_.front().gpu);
  cudaStream_t first = staging.arguments.front().stream;
  for (const Staging::Copy& copy : staging.out) enqueue_copy(copy.points, first);
  workspace_lock.release(first, cuda::capture_state(first));
  for (int local = 1; local < count(ranks_); ++local) {
    scope.switch_to(ranks_[local].gpu);
    cudaStream_t stream = staging.arguments[local].stream;
    workspace_lock.acquire(stream, cuda::capture_state(stream));
  }
}

}  // namespace wefft
