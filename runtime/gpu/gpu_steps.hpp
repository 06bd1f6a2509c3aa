// The local ranks' steps, loaded on their GPUs.
#pragma once

#include <memory>
#include <vector>

#include "runtime/gpu/gpu_guard.hpp"
#include "runtime/gpu/gpu_signals.hpp"
#include "runtime/gpu/gpu_tasks.hpp"

namespace wefft {

class GpuSteps {
 public:
  /// One step of one local rank.
  struct Slot {
    /// There is no task for an exchange or a signal, or where the rank has no data.
    std::unique_ptr<GpuTask> task;
    /// It uses the caller's arrays, or scratch that comes after its graph is made.
    bool is_repointed = false;
    cuda::Event done;
  };

  /// Makes the cuFFT plans, so that `library_bytes` is known before there is a workspace.
  GpuSteps(GpuBackend& backend, const std::vector<Program>& programs);
  ~GpuSteps();

  void load(const std::vector<CompiledKernel>& kernels, const Wiring& wiring);
  void use_scratch(const std::vector<Scratch>& scratch) { scratch_ = scratch; }

  GpuBackend& backend() const { return backend_; }
  const std::vector<Program>& programs() const { return programs_; }
  int ranks() const { return count(programs_); }
  int size() const { return count(programs_.front().steps); }
  int gpu(int local) const { return backend_.local_rank(local).gpu; }
  const Slot& slot(int local, int step) const { return slots_[local][step]; }
  /// Both are null unless the program waits for other processes in its graph, or signals them.
  SignalBoard* board() const { return board_; }
  const GpuSignals* signals() const { return signals_.get(); }
  /// There is a guard only if the steps are a plan's, and their graph waits for other processes.
  const GpuGuard* guard() const { return guard_.get(); }
  Addresses addresses(std::span<const Arguments> arguments) const { return {programs_, scratch_, arguments}; }

  std::size_t library_bytes() const { return library_bytes_; }
  /// The bytes of all kernels' tables, once they are loaded.
  std::size_t table_bytes() const { return table_bytes_; }

 private:
  GpuBackend& backend_;
  const std::vector<Program>& programs_;
  std::size_t library_bytes_ = 0;
  std::size_t table_bytes_ = 0;
  std::vector<Scratch> scratch_;
  /// There is a slot for each local rank and step.
  std::vector<std::vector<Slot>> slots_;
  SignalBoard* board_ = nullptr;
  std::unique_ptr<GpuSignals> signals_;
  std::unique_ptr<GpuGuard> guard_;
};

/// Events around each step of one execution.
class StepClock {
 public:
  explicit StepClock(const GpuSteps& steps);

  /// These need the rank's GPU current. The stream may be being captured.
  void mark_origin(int local, cudaStream_t stream) const { mark(origins_[local], stream); }
  void mark_start(int local, int step, cudaStream_t stream) const { mark(spans_[local][step].first, stream); }
  void mark_end(int local, int step, cudaStream_t stream) const { mark(spans_[local][step].second, stream); }

  /// The execution must be over.
  StepSpan read(int local, int step) const;

 private:
  static void mark(const cuda::Event& event, cudaStream_t stream);

  std::vector<cuda::Event> origins_;
  std::vector<std::vector<std::pair<cuda::Event, cuda::Event>>> spans_;
};

}  // namespace wefft
