// Lets a small plan of one rank go into a graph of the caller's as nothing but its kernels.
//
// Executions share the workspace and the counters in the kernels' tables. A graph may be replayed on any stream at any
// time, so it could take its turn only through two event nodes, which cost as much as a small transform. Instead, each
// capture gets a copy of that memory, which nothing else uses for as long as its graph lives.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/gpu/gpu_steps.hpp"

namespace wefft {

/// It must be used with the rank's GPU current.
class CaptureCopies {
 public:
  /// Whether the steps are small, and share no state that cannot be copied.
  static bool suit(const GpuSteps& steps, const Wiring& wiring);

  /// `original` was loaded from `kernels`, and must outlive this.
  CaptureCopies(const GpuSteps& original, std::vector<CompiledKernel> kernels);

  /// Adds one execution to the stream's capture. Returns false, and adds nothing, if there is no room for a copy.
  bool add_execution(std::span<const Arguments> arguments, cudaStream_t stream, const cuda::CaptureState& capture);

 private:
  struct Copy {
    std::unique_ptr<GpuSteps> steps;
    /// The executions of one capture share the copy, so this makes an edge from each to the next.
    cuda::Event captured;
    std::optional<unsigned long long> capture_id = {};
    std::function<bool()> is_free = [] { return true; };
  };

  Copy* free_copy();
  Copy make_copy() const;

  const GpuSteps& original_;
  std::vector<CompiledKernel> kernels_;
  /// A copy whose graph is gone waits for the next capture, since freeing it would wait for the GPU.
  std::vector<Copy> copies_;
};

}  // namespace wefft
