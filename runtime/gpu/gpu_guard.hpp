// Keeps a plan's graph from giving wrong numbers when the context fails or the calls do not match.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/gpu/gpu_signals.hpp"
#include "runtime/gpu/gpu_tasks.hpp"

namespace wefft {

/// It must be made, used and destroyed with its GPU current.
class GpuGuard {
 public:
  /// `kernels` are those of `guard_sources`. The guard is ready once the rank's stream is idle.
  GpuGuard(GpuBackend& backend, std::span<const CompiledKernel> kernels, const Addresses& addresses,
           const SignalBoard& board, const GpuSignals& signals);

  /// The task that follows `last_step`, and makes NaN of the results if the context has failed.
  GpuTask& spoiler() const { return *spoiler_; }
  int last_step() const { return last_step_; }

  /// Puts the stamps for the whole execution ahead of the messages of its first NCCL exchange, and returns the task
  /// that must follow that. For any other step it returns null.
  GpuTask* add_stamps(int step, std::vector<detail::Transfer>& sends, std::vector<detail::Transfer>& receives) const;

 private:
  int last_step_;
  std::unique_ptr<GpuTask> spoiler_;
  int first_exchange_ = -1;
  std::vector<int> partners_;
  /// This rank's stamp, and then room for each partner's.
  Memory stamps_;
  std::unique_ptr<GpuTask> comparer_;
};

}  // namespace wefft
