// The local ranks' programs as one CUDA graph.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "runtime/gpu/gpu_tasks.hpp"

namespace wefft {

class GpuExecutable : public Executable {
 public:
  GpuExecutable(GpuBackend& backend, const std::vector<Program>& programs);
  ~GpuExecutable() override;

  std::size_t library_bytes() const override { return library_bytes_; }
  void load(const std::vector<CompiledKernel>& kernels, const std::vector<Scratch>& scratch,
            Turnstile& turnstile) override;
  void connect() override;
  void run(const Call& call) override;
  KernelResources resources(int step) const override;

 private:
  /// One step of one local rank.
  struct Slot {
    /// Null for an exchange, or where the rank has no data.
    std::unique_ptr<GpuTask> task;
    bool touches_callers_arrays = false;
    cuda::Event done;
  };

  int gpu(int local) const { return backend_.lane(local).gpu; }
  cudaStream_t lane(int local) const { return backend_.lane(branches_[local]).stream.get(); }

  void greet_peers();
  /// `origin` is being captured, into this executable's own graph or into the caller's.
  void enqueue_steps(const Addresses& addresses, cudaStream_t origin, bool own_graph, std::optional<int> only_step);
  void wait_for_peers(const Addresses& addresses, int step) const;
  void enqueue_exchange(const Addresses& addresses, int local, int step);
  void repoint(const Addresses& addresses, cuda::GpuScope& scope);

  GpuBackend& backend_;
  const std::vector<Program>& programs_;
  bool kernels_overlap_;
  /// For each local rank, the one whose streams it is captured on.
  std::vector<int> branches_;
  std::size_t library_bytes_ = 0;
  std::vector<Scratch> scratch_;
  GpuTurnstile* turnstile_ = nullptr;
  /// By step and GPU.
  std::map<std::pair<int, int>, GpuKernel> kernels_;
  /// By local rank and step.
  std::vector<std::vector<Slot>> slots_;
  /// A few bytes on each rank, for the addresses that `connect` needs before there are arrays.
  std::vector<Memory> stand_ins_;
  /// Its nodes are the names by which those of `exec_` are changed.
  cuda::Graph graph_;
  cuda::GraphExec exec_;
  /// The arrays that `exec_` points to.
  std::vector<Arguments> bound_;
};

}  // namespace wefft
