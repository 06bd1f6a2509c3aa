// One direction of a plan on GPUs: one graph launch or, with MPI messages, steps that the host starts.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/gpu/gpu_steps.hpp"
#include "runtime/host_driver.hpp"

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
  cudaStream_t own_stream() const { return backend_.lane(0).stream.get(); }
  cuda::GraphExec instantiate(const cuda::Graph& graph) const;

  void greet_peers();
  void repoint(std::span<const Arguments> arguments, cuda::GpuScope& scope);
  void run_timed(const Call& call, cudaStream_t stream);

  GpuBackend& backend_;
  GpuSteps steps_;
  GpuTurnstile* turnstile_ = nullptr;
  /// With MPI messages. Otherwise there is a graph.
  std::optional<HostDriver> driver_;
  /// A few bytes on each rank, for the addresses that `connect` needs before there are arrays.
  std::vector<Memory> stand_ins_;
  /// Its nodes are the names by which those of `exec_` are changed.
  cuda::Graph graph_;
  cuda::GraphExec exec_;
  /// The arrays that `exec_` points to.
  std::vector<Arguments> bound_;
};

}  // namespace wefft
