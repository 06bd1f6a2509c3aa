// One rank's share of a kernel or library step on a GPU: how it is enqueued, and pointed at other arrays afterwards.
#pragma once

#include <memory>

#include "runtime/backend/addresses.hpp"
#include "runtime/gpu/gpu_backend.hpp"

namespace wefft {

struct NodeOptions {
  /// The task becomes the one node that `repoint` changes in the graph that is being captured.
  bool repointable = false;
  /// The kernel may start before the stream's last one ends, since it needs nothing of that, or waits for it itself.
  bool overlaps_previous = false;
};

/// A task must be made, used and destroyed with its rank's GPU current.
class GpuTask {
 public:
  virtual ~GpuTask() = default;

  /// The bytes of the work area that the task needs in the workspace.
  virtual std::size_t work_bytes() const { return 0; }
  /// If any option is set, the stream must be being captured.
  virtual void enqueue(const Addresses& addresses, cudaStream_t stream, NodeOptions options) = 0;
  /// `graph` is an instance of `captured`. Does nothing if the addresses that it uses are those of the last time.
  virtual void repoint(const Addresses& addresses, cudaGraph_t captured, cudaGraphExec_t graph) = 0;
};

/// A cubin on the current GPU.
class GpuKernel {
 public:
  GpuKernel(const KernelSource& source, const std::string& cubin);

  CUDA_KERNEL_NODE_PARAMS parameters() const { return parameters_; }
  CUresult launch(unsigned blocks, void** arguments, cudaStream_t stream, bool overlaps_previous = false) const;

 private:
  struct Unloader {
    void operator()(CUmodule module) const { cuda::driver().unload_module(module); }
  };
  std::unique_ptr<CUmod_st, Unloader> module_;
  CUDA_KERNEL_NODE_PARAMS parameters_{};
};

/// The launch must have blocks. The task is ready once the rank's stream is idle.
std::unique_ptr<GpuTask> make_kernel_task(GpuBackend& backend, int local, const CompiledKernel& kernel,
                                          KernelLaunch launch, const Addresses& addresses);

/// The step must have pieces.
std::unique_ptr<GpuTask> make_library_task(const GpuBackend& backend, int local, const LibraryStep& step,
                                           Precision precision);

}  // namespace wefft
