// The GPU back end's memory for other processes: over CUDA IPC, and through the host.
#include <cstring>

#include "planner/base/fail.hpp"
#include "runtime/gpu/gpu_backend.hpp"

namespace wefft {
namespace {

using cuda::check;

// CUDA shares whole blocks of this size, so anything less would show other allocations to the peers.
constexpr std::size_t kIpcBlockBytes = std::size_t{2} << 20;

class GpuCopy : public Copy {
 public:
  explicit GpuCopy(cudaStream_t stream) : stream_(stream) {}

  void start(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copy a message");
    check(cudaEventRecord(done_.get(), stream_), "copy a message");
  }
  bool is_done() override { return cuda::has_passed(done_.get()); }

 private:
  cudaStream_t stream_;
  cuda::Event done_ = cuda::make_event();
};

}  // namespace

SharedMemory GpuBackend::allocate_shared(std::size_t bytes) {
  static_assert(sizeof(cudaIpcMemHandle_t) == kHandleBytes);
  // A size that rounding would overflow cannot be had anyway.
  const Memory memory = allocate(0, std::max(bytes, (bytes + kIpcBlockBytes - 1) / kIpcBlockBytes * kIpcBlockBytes));
  const cuda::GpuScope scope(ranks_.front().gpu);
  cudaIpcMemHandle_t handle{};
  check(cudaIpcGetMemHandle(&handle, memory.get()), "share memory over CUDA IPC");
  return {memory, std::string(handle.reserved, sizeof handle)};
}

Memory GpuBackend::map_shared(const std::string& handle) {
  const cuda::GpuScope scope(ranks_.front().gpu);
  cudaIpcMemHandle_t ipc{};
  std::memcpy(&ipc, handle.data(), sizeof ipc);
  void* memory = nullptr;
  check(cudaIpcOpenMemHandle(&memory, ipc, cudaIpcMemLazyEnablePeerAccess), "map another rank's memory over CUDA IPC");
  return {static_cast<std::byte*>(memory), cuda::Destroyer<cudaIpcCloseMemHandle>{ranks_.front().gpu}};
}

Memory GpuBackend::allocate_pinned(std::size_t bytes) {
  if (bytes == 0) return {};
  const cuda::GpuScope scope(ranks_.front().gpu);
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), fmt::format("pin {} bytes of host memory for MPI", bytes));
  return {static_cast<std::byte*>(memory), cuda::Destroyer<cudaFreeHost>{ranks_.front().gpu}};
}

std::unique_ptr<Copy> GpuBackend::make_copy(CopyWay way) {
  const cuda::GpuScope scope(ranks_.front().gpu);
  cuda::OwnedStream& stream = copy_streams_[way];
  if (!stream) stream = cuda::make_urgent_stream();
  return std::make_unique<GpuCopy>(stream.get());
}

}  // namespace wefft
