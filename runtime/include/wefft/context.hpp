// A set of ranks, and where they run.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "wefft/error.hpp"

struct CUstream_st;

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

/// A shared handle. A context and its plans take one thread at a time, in the same order on all ranks.
class WEFFT_API Context {
 public:
  /// One rank for each entry of `gpus`, all driven by this process. Entries may repeat.
  static Context local(const std::vector<int>& gpus);

  /// `ranks` ranks in this process, with no GPU.
  static Context cpu(int ranks = 1);

  /// One rank for each process of `comm`, on its current GPU or on the CPU. Collective. Link `wefft::mpi`.
  template <class Comm>
  static Context mpi(Comm comm, Device device = Device::automatic) {
    return join(detail::MpiAdapter<Comm>::duplicate(comm), device);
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

  /// Waits for all work on this process's GPUs.
  void synchronize() const;

 private:
  friend struct detail::Access;
  explicit Context(std::shared_ptr<detail::ContextState> state);
  static Context join(std::unique_ptr<detail::Communicator> communicator, Device device);

  std::shared_ptr<detail::ContextState> state_;
};

}  // namespace wefft
