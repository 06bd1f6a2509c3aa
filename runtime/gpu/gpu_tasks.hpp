// One rank's share of a kernel or library step on a GPU: how it is enqueued, and pointed at other arrays afterwards.
#pragma once

#include <memory>
#include <vector>

#include "runtime/backend/addresses.hpp"
#include "runtime/gpu/cufft_plan.hpp"
#include "runtime/gpu/gpu_backend.hpp"

namespace wefft {

struct NodeOptions {
  /// The task becomes the one node that `repoint` changes in the graph that is being captured.
  bool repointable = false;
  /// The kernel may start beside the stream's last, since that is another rank's share of the step or this one waits.
  bool overlaps_previous = false;
};

/// All calls need the rank's GPU current.
class GpuTask {
 public:
  virtual ~GpuTask() = default;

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
  KernelResources resources() const;

 private:
  struct Unloader {
    void operator()(CUmodule module) const { cuda::driver().unload_module(module); }
  };
  std::unique_ptr<CUmod_st, Unloader> module_;
  CUDA_KERNEL_NODE_PARAMS parameters_{};
};

/// The launch must have blocks. The task is ready once the rank's stream is idle.
std::unique_ptr<GpuTask> make_kernel_task(GpuBackend& backend, int local, const GpuKernel& kernel, KernelLaunch launch,
                                          const Addresses& addresses);

std::unique_ptr<GpuTask> make_library_task(const GpuBackend& backend, int local, const LibraryStep& step,
                                           std::unique_ptr<CufftPlan> plan);

}  // namespace wefft
