#include "runtime/gpu/gpu_signals.hpp"

#include <algorithm>
#include <vector>

namespace wefft {
namespace {

constexpr std::size_t kMostInBatch = 255;

}  // namespace

GpuSignals::GpuSignals(std::span<std::byte> flags) : flags_(flags.data()) {
  // Such a device may otherwise see a peer's signal before the stores that came first.
  if (cuda::attribute(cudaDevAttrCanFlushRemoteWrites, cuda::gpu_in_use()) != 0)
    wait_flags_ |= CU_STREAM_WAIT_VALUE_FLUSH;
  cuda::check(cudaHostRegister(flags.data(), flags.size(), cudaHostRegisterMapped), "let the GPU reach the signals");
  void* on_gpu = nullptr;
  cuda::check(cudaHostGetDevicePointer(&on_gpu, flags.data(), 0), "let the GPU reach the signals");
  base_ = reinterpret_cast<CUdeviceptr>(on_gpu);
}

GpuSignals::~GpuSignals() { cudaHostUnregister(flags_); }

void GpuSignals::enqueue(std::span<const FlagOperation> operations, cudaStream_t stream) const {
  std::vector<CUstreamBatchMemOpParams> batch(operations.size());
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const FlagOperation& operation = operations[index];
    if (operation.action == FlagOperation::Action::wait) {
      auto& wait = batch[index].waitValue = {};
      wait.operation = CU_STREAM_MEM_OP_WAIT_VALUE_64;
      wait.address = base_ + operation.offset;
      wait.value64 = 1;
      wait.flags = wait_flags_;
    } else {
      auto& write = batch[index].writeValue = {};
      write.operation = CU_STREAM_MEM_OP_WRITE_VALUE_32;
      write.address = base_ + operation.offset;
      write.value = operation.value;
    }
  }
  for (std::size_t done = 0; done < batch.size(); done += kMostInBatch) {
    const auto size = static_cast<unsigned>(std::min(kMostInBatch, batch.size() - done));
    cuda::check(cuda::driver().batch_memory_operations(stream, size, &batch[done], 0), "signal the peers");
  }
}

}  // namespace wefft
