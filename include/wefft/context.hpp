// A set of ranks, and where they run.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "wefft/error.hpp"

struct CUstream_st;
struct ncclComm;

namespace wefft {

/// The same type as `cudaStream_t`. The CPU back end ignores it, and finishes before each call returns.
using Stream = CUstream_st*;

/// Where a context's ranks run.
enum class Device {
  automatic,  ///< On a GPU if there is one, and otherwise on the CPU.
  gpu,        ///< On a GPU. It is an error if there is none.
  cpu,        ///< On the CPU back end, which is slow and meant for development and tests.
};

namespace detail {
class Communicator;
class ContextState;
struct Access;
template <class Comm>
struct MpiAdapter;  // in <wefft/mpi.hpp>
}  // namespace detail

/// Returns how many GPUs this process can use, which is 0 without a driver or in a build without CUDA.
WEFFT_API int gpu_count();

/// Picks a GPU by this process's rank on its node, as mpirun or srun gives it, and makes that GPU current. Returns its
/// number, or -1 if there is no GPU. It may be called before `MPI_Init`.
WEFFT_API int select_gpu();

/// Settings for making a `Context`. All ranks must give the same, apart from `log`, `interrupted` and their own `nccl`.
struct ContextOptions {
  /// Overrides what wefft detects about the nodes and links. It is the JSON of `Context::machine`, or any part of it.
  std::string machine = {};
  /// How long a rank waits for others, with no progress, before it fails the context. It may be infinite.
  std::chrono::duration<double> timeout = std::chrono::minutes(30);
  /// If set, each call first blocks the host until it knows that all ranks make the same call. A mismatch or a bad
  /// argument then leaves the context usable.
  bool check_calls = false;
  /// An `ncclComm_t` with the same ranks on the same GPUs, to use instead of a new one. It must outlive the context.
  /// A failure of the context aborts it.
  ncclComm* nccl = nullptr;
  /// Receives the reason when the context fails, and warnings about links and tuning files. It may be called on any
  /// thread. By default, the messages go to standard error.
  std::function<void(const std::string&)> log = {};
  /// The caller's thread calls this about every 50 ms while it waits for other ranks or in `Context::synchronize`. If
  /// it returns true, the call throws `LinkError`, and a context of several processes fails.
  std::function<bool()> interrupted = {};
};

/// Fills `all` with the `own` bytes of every process, in the order of their ranks. All give equally many.
using AllGather = std::function<void(std::span<const std::byte> own, std::span<std::byte> all)>;

/// The ranks that share a transform. Copies of a `Context` refer to the same one. Only one thread at a time may use a
/// context and its plans. Calls that are marked "Collective" must be made by all processes, in the same order.
class WEFFT_API Context {
 public:
  /// Makes one rank for each entry of `gpus`, all driven by this process. A GPU may be listed several times.
  static Context local(const std::vector<int>& gpus, const ContextOptions& options = {});

  /// Makes `ranks` ranks in this process, which run on the CPU.
  static Context cpu(int ranks = 1, const ContextOptions& options = {});

  /// Makes one rank for each process of `comm`, on its current GPU or on the CPU. Collective. Link `wefft::mpi`.
  template <class Comm>
  static Context mpi(Comm comm, Device device, const ContextOptions& options = {}) {
    return join(detail::MpiAdapter<Comm>::adapt(comm), device, options);
  }
  /// Makes one rank for each process of `comm`, on its current GPU if there is one. Collective. Link `wefft::mpi`.
  template <class Comm>
  static Context mpi(Comm comm, const ContextOptions& options = {}) {
    return mpi(comm, Device::automatic, options);
  }

  /// Makes one rank for each of `size` processes that have no MPI, of which this one is `rank`. Collective. It calls
  /// `all_gather` before it returns, and never later: the processes then talk over TCP.
  static Context processes(int rank, int size, const AllGather& all_gather, Device device = Device::automatic,
                           const ContextOptions& options = {});

  /// The number of ranks in all processes together.
  int size() const;
  /// The lowest rank of this process. Its other ranks follow without gaps.
  int first_rank() const;
  /// The number of ranks in this process. With MPI it is 1.
  int local_ranks() const;

  /// Whether the ranks run on GPUs, and not on the CPU back end.
  bool on_gpu() const;
  /// Returns the GPU of the rank `first_rank() + local`, or -1 on the CPU.
  int gpu(int local = 0) const;
  /// Returns one line for a log, such as "4 ranks in one process on NVIDIA H100".
  std::string describe() const;
  /// Returns JSON that says which ranks share a node, which can map each other's memory, and what links the others.
  std::string machine() const;

  /// Throws `LinkError` with the reason if the context has failed. The calls that were under way then give NaN.
  void check() const;
  /// Waits for all work on this process's GPUs, and then calls `check`.
  void synchronize() const;
  /// Tells the other ranks that this process makes no more calls, so that one which waits for it fails at once. It is
  /// not collective. Destroying the context and its plans does the same, and so does `MPI_Finalize`.
  void close() const;

 private:
  friend struct detail::Access;
  explicit Context(std::shared_ptr<detail::ContextState> state);
  static Context join(std::unique_ptr<detail::Communicator> communicator, Device device, const ContextOptions& options);

  std::shared_ptr<detail::ContextState> state_;
};

}  // namespace wefft
