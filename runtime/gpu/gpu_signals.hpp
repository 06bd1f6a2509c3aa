// A signal board as a GPU sees it. Streams write and wait for its flags without a kernel, so a rank that waits takes
// nothing from those that share its GPU.
#pragma once

#include <span>

#include "runtime/gpu/cuda.hpp"
#include "runtime/signal_board.hpp"

namespace wefft {

/// Made, used and destroyed with its GPU current.
class GpuSignals {
 public:
  explicit GpuSignals(SignalBoard& board);
  GpuSignals(const GpuSignals&) = delete;
  GpuSignals& operator=(const GpuSignals&) = delete;
  ~GpuSignals();

  SignalBoard& board() const { return board_; }

  /// A write is seen only after all that the stream has stored before it.
  void enqueue(std::span<const FlagOperation> operations, cudaStream_t stream) const;

 private:
  SignalBoard& board_;
  CUdeviceptr base_ = 0;
};

}  // namespace wefft
