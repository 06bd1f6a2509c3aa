// A set of ranks, and where they run.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "wefft/error.hpp"

struct CUstream_st;
struct ncclComm;

namespace wefft {

/// The same type as `cudaStream_t`. The CPU back end ignores it, and finishes before each call returns.
using Stream = CUstream_st*;

enum class Device { automatic, gpu, cpu };

namespace detail {
class Communicator;
class ContextState;
struct Access;
template <class Comm>
struct MpiAdapter;  // in <wefft/mpi.hpp>
}  // namespace detail

/// The GPUs that this process can use: 0 without a driver, or in a build without CUDA.
WEFFT_API int gpu_count();

/// Makes this process's GPU the current one, by the launcher's rank on the node, and returns it; -1 if there is
/// no GPU. It may be called before `MPI_Init`.
WEFFT_API int select_gpu();

/// All ranks give the same, apart from `log`, `interrupted` and their own `nccl`.
struct ContextOptions {
  /// JSON as `Context::machine` gives it, or any part of that. It overrides what the context finds.
  std::string machine = {};
  /// How long a rank waits for others, with no progress, before it fails the context. It may be infinite.
  std::chrono::duration<double> timeout = std::chrono::minutes(30);
  /// Each call first makes sure that all ranks make the same one, so that a mismatch or a bad argument leaves the
  /// context usable. That blocks the host until they have.
  bool check_calls = false;
  /// An `ncclComm_t` with the same ranks on the same GPUs, to use instead of a new one. It must outlive the context.
  /// A failure of the context aborts it.
  ncclComm* nccl = nullptr;
  /// Gets the reason when the context fails, on any thread, and warnings about links and tuning files. By default they
  /// go to standard error.
  std::function<void(const std::string&)> log = {};
  /// The caller's thread asks this about every 50 ms while it waits for other ranks or in `Context::synchronize`. If it
  /// returns true, the call throws `LinkError`, and a context of several processes fails.
  std::function<bool()> interrupted = {};
};

/// A shared handle. A context and its plans take one thread at a time, in the same order on all ranks.
class WEFFT_API Context {
 public:
  /// One rank for each entry of `gpus`, all driven by this process. Entries may repeat.
  static Context local(const std::vector<int>& gpus, const ContextOptions& options = {});

  /// `ranks` ranks in this process, with no GPU.
  static Context cpu(int ranks = 1, const ContextOptions& options = {});

  /// One rank for each process of `comm`, on its current GPU or on the CPU. Collective. Link `wefft::mpi`.
  template <class Comm>
  static Context mpi(Comm comm, Device device, const ContextOptions& options = {}) {
    return join(detail::MpiAdapter<Comm>::adapt(comm), device, options);
  }
  template <class Comm>
  static Context mpi(Comm comm, const ContextOptions& options = {}) {
    return mpi(comm, Device::automatic, options);
  }

  /// The ranks in all processes.
  int size() const;
  /// The ranks of this process are `first_rank()` and the `local_ranks() - 1` after it.
  int first_rank() const;
  int local_ranks() const;

  bool on_gpu() const;
  /// The GPU of this process's rank number `local`; -1 on the CPU.
  int gpu(int local = 0) const;
  /// One line for a log, such as "4 ranks in one process on NVIDIA H100".
  std::string describe() const;
  /// Which ranks share a node, which can map each other's memory, and what else joins them, as JSON.
  std::string machine() const;

  /// Throws `LinkError` with the reason if the context has failed. The calls that were under way then give NaN.
  void check() const;
  /// Waits for all work on this process's GPUs, and checks.
  void synchronize() const;
  /// Ends this process's calls, so that a rank which still waits for one fails at once. It is not collective.
  /// Destroying the context and its plans does the same, and so does `MPI_Finalize`.
  void close() const;

 private:
  friend struct detail::Access;
  explicit Context(std::shared_ptr<detail::ContextState> state);
  static Context join(std::unique_ptr<detail::Communicator> communicator, Device device, const ContextOptions& options);

  std::shared_ptr<detail::ContextState> state_;
};

}  // namespace wefft
