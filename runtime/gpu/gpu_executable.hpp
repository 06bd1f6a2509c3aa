// One direction of a plan on GPUs: one graph launch or, with MPI messages, steps that the host starts.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/backend/host_driver.hpp"
#include "runtime/gpu/gpu_steps.hpp"

namespace wefft {

class GpuExecutable : public Executable {
 public:
  GpuExecutable(GpuBackend& backend, const std::vector<Program>& programs);
  ~GpuExecutable() override;

  std::size_t library_bytes() const override { return steps_.library_bytes(); }
  void load(const std::vector<CompiledKernel>& kernels, const Wiring& wiring) override;
  void connect() override;
  void run(const Call& call) override;
  KernelResources resources(int step) const override { return steps_.resources(step); }

 private:
  struct BoundGraph {
    /// Its nodes are the names by which those of `exec` are changed.
    cuda::Graph captured;
    cuda::GraphExec exec;
    /// The arrays that `exec` points to.
    std::vector<Arguments> arrays;
  };

  cudaStream_t own_stream() const { return backend_.local_rank(0).stream.get(); }
  cuda::GraphExec instantiate(const cuda::Graph& graph) const;

  void connect_partners();
  /// The start of a halo shares the whole's graph if it leaves nothing for the finish.
  Part graph_for(Part part) const;
  void launch(const Call& call, cudaStream_t stream, cuda::GpuScope& scope);
  void run_steps(const Call& call, cudaStream_t stream, const cuda::CaptureState& capture, cuda::GpuScope& scope);
  void run_timed(const Call& call, cudaStream_t stream);

  GpuBackend& backend_;
  GpuSteps steps_;
  GpuWorkspaceLock* workspace_lock_ = nullptr;
  /// A program with MPI messages has a driver, and any other has graphs.
  std::optional<HostDriver> driver_;
  /// A few bytes on each rank, for the addresses that `connect` needs before there are arrays.
  std::vector<Memory> stand_ins_;
  std::map<Part, BoundGraph> graphs_;
  /// Where a halo's start runs, beside the caller's stream.
  cuda::OwnedStream side_stream_;
  /// The caller's capture that the last start went into, if any.
  std::optional<unsigned long long> capture_of_start_;
};

}  // namespace wefft
