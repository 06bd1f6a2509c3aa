// A signal board as a GPU sees it. Streams write and wait for its flags without a kernel, so a rank that waits takes
// nothing from those that share its GPU.
#pragma once

#include <span>

#include "runtime/gpu/cuda.hpp"
#include "runtime/team/signal_board.hpp"

namespace wefft {

/// It must be made, used and destroyed with its GPU current.
class GpuSignals {
 public:
  explicit GpuSignals(std::span<std::byte> flags);
  GpuSignals(const GpuSignals&) = delete;
  GpuSignals& operator=(const GpuSignals&) = delete;
  ~GpuSignals();

  CUdeviceptr address_of(std::size_t offset) const { return base_ + offset; }

  /// A write is seen only after all that the stream has stored before it.
  void enqueue(std::span<const FlagOperation> operations, cudaStream_t stream) const;

 private:
  std::byte* flags_;
  CUdeviceptr base_ = 0;
  unsigned wait_flags_ = CU_STREAM_WAIT_VALUE_GEQ;
};

}  // namespace wefft
