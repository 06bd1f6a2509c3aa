// What a context needs from the place where its ranks run. `local` counts this process's ranks from 0.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "codegen/compiler.hpp"
#include "planner/ir/program.hpp"
#include "planner/problem/machine.hpp"
#include "runtime/backend/probe_queue.hpp"
#include "runtime/memory/strided_copy.hpp"
#include "runtime/team/signal_board.hpp"
#include "runtime/team/team.hpp"
#include "wefft/plan.hpp"

namespace wefft {

/// Lets one execution at a time use a workspace. The CPU back end needs none.
class WorkspaceLock {
 public:
  virtual ~WorkspaceLock() = default;
};

/// One kernel step's source, and its binary for each local rank. Steps with equal source share their binaries.
struct CompiledKernel {
  KernelSource source;
  std::vector<std::shared_ptr<const std::string>> binaries;

  /// Loads a local rank's binary on its device. Copies of this struct share the result, while any plan uses it.
  template <class Loaded>
  std::shared_ptr<const Loaded> load(int local, int device) const {
    std::weak_ptr<const void>& known = (*loaded)[device];
    auto kernel = std::static_pointer_cast<const Loaded>(known.lock());
    if (!kernel) known = kernel = std::make_shared<const Loaded>(source, *binaries[local]);
    return kernel;
  }
  using ByDevice = std::map<int, std::weak_ptr<const void>>;
  std::shared_ptr<ByDevice> loaded = std::make_shared<ByDevice>();
};

/// Where one local rank keeps a plan's values, and the library's work area.
struct Scratch {
  Memory values;
  std::byte* library = nullptr;
  /// Where the peers in other processes keep their values, by rank.
  std::map<int, Memory> peers = {};
};

/// What one direction of a plan runs on. All of it outlives the executable.
struct Wiring {
  /// Each local rank has an entry.
  std::vector<Scratch> scratch;
  WorkspaceLock* workspace_lock = nullptr;
  /// The board is null unless the program has signals or waits in NCCL.
  SignalBoard* board = nullptr;
  /// MPI messages go through pinned memory.
  bool has_staged_messages = false;
  Stamp stamp = kNoPlan;
  /// The caller gave the plan its workspace.
  bool is_workspace_given = false;
  /// The scratch has no memory until `Executable::use_scratch`.
  bool awaits_scratch = false;
};

struct MemoryLevel {
  Index free = 0;
  Index total = 0;
};

struct StepSpan {
  double start_ms = 0;
  double end_ms = 0;
};

/// A span for each local rank and step, from the start of an execution. It leaves out the step's wait for signals.
using Timeline = std::vector<std::vector<StepSpan>>;

enum class CopyWay { to_host, to_device, within_device };

/// A copy that runs beside the steps, and is ordered against nothing. Each object has one under way at a time.
class Copy {
 public:
  virtual ~Copy() = default;

  virtual void start(void* to, const void* from, std::size_t bytes) = 0;
  virtual bool is_done() = 0;
};

/// A link is timed by the best of this many messages, since the first pays for connecting.
constexpr int kMessagesInProbe = 3;

struct NcclReadiness {
  /// Why this process cannot use NCCL, or empty if it can.
  std::string obstacle;
  /// Identifies the GPU. NCCL refuses two ranks of one node that have the same.
  std::string device;
};

/// The copies between the caller's arrays and their aligned stand-ins, around one execution.
struct Staging {
  struct Copy {
    int local;
    StridedCopy points;
  };

  /// The execution's arguments, which give the streams.
  std::span<const Arguments> arguments = {};
  WorkspaceLock* workspace_lock = nullptr;
  std::vector<Copy> in = {};
  std::vector<Copy> out = {};
};

/// One execution, whose arrays have been checked and are aligned.
struct Call {
  std::span<const Arguments> arguments;
  /// What a graph of the caller's must keep alive, if the call is captured into one.
  std::shared_ptr<void> owner = {};
  /// If set, only this step runs, unordered against other executions. Between processes it must not be an exchange.
  std::optional<int> only_step = {};
  /// If set, the call waits for the execution and fills this in. All ranks must ask for it, outside any capture.
  Timeline* timeline = nullptr;
  /// A finish follows its start, with the same arrays.
  Part part = Part::whole;
  /// Some arrays are aligned stand-ins, which all of the plan's executions share.
  bool has_stand_ins = false;
};

/// One direction's programs for the local ranks, made ready in three steps so that all ranks can agree between them.
class Executable {
 public:
  virtual ~Executable() = default;

  /// The size of cuFFT's work area.
  virtual std::size_t library_bytes() const { return 0; }
  /// This is not collective, and may fail. `kernels` has an entry for each step, which is empty unless the step is a
  /// generated kernel, and then those of `guard_sources`.
  virtual void load(const std::vector<CompiledKernel>& kernels, const Wiring& wiring) = 0;
  /// Collective.
  virtual void connect() {}
  /// Gives it the scratch that it awaits, before its first execution. No table of one rank points into that.
  virtual void use_scratch(const std::vector<Scratch>& scratch) = 0;

  virtual void run(const Call& call) = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  /// The GPU that plans are made for, which has the least of each limit among the local ranks.
  virtual Gpu gpu() const = 0;
  /// The id is equal in processes whose first ranks share a GPU.
  virtual std::string gpu_id() const { return {}; }
  /// Lets one local rank reach another's memory, if the driver allows that, and takes it away again.
  virtual bool open_peer(int /*local*/, int /*other*/) { return true; }
  virtual void close_peer(int /*local*/, int /*other*/) {}
  /// `flags` is host memory that outlives the queue, and may be empty.
  virtual std::unique_ptr<ProbeQueue> make_probe_queue(int /*local*/, std::span<std::byte> flags) {
    return std::make_unique<CpuProbeQueue>(flags);
  }
  virtual NcclReadiness nccl_readiness() const { return {"the ranks are on the CPU", {}}; }
  virtual std::string name() const = 0;
  virtual std::unique_ptr<Compiler> compiler(int local) const = 0;

  /// Gives nothing for the host, whose memory has no hard end.
  virtual std::optional<MemoryLevel> memory_level(int /*local*/) const { return {}; }
  /// Throws `DeviceError` with the size.
  virtual Memory allocate(int local, std::size_t bytes) = 0;
  /// Allocates even while the caller captures a stream.
  virtual Memory allocate_for_call(int local, std::size_t bytes) { return allocate(local, bytes); }
  /// Copies between the host and a rank, after that rank's earlier work.
  virtual void copy(int local, void* to, const void* from, std::size_t bytes) = 0;
  /// Waits for all work on the ranks' GPUs. A long wait calls `poll` every 20 ms, and ends if that throws.
  virtual void synchronize(const std::function<void()>& poll = {}) = 0;
  /// These copies are ordered on the ranks' streams. By default they are made at once, by the calling thread.
  virtual void copy_in(const Staging& staging);
  virtual void copy_out(const Staging& staging);

  /// These are for a process with one rank, and throw `DeviceError`.
  virtual SharedMemory allocate_shared(std::size_t bytes) = 0;
  virtual Memory map_shared(const std::string& handle) = 0;
  virtual Memory allocate_pinned(std::size_t bytes) = 0;
  virtual std::unique_ptr<Copy> make_copy(CopyWay way) = 0;

  /// Throws if plans cannot be made now.
  virtual void begin_planning() {}
  /// These two are collective. If they fail anywhere, all ranks throw `Unsupported`, and should then drop NCCL.
  virtual void open_nccl() {}
  /// Returns the best time of `kMessagesInProbe` exchanges, in seconds. `memory` holds both messages.
  virtual double time_nccl(const detail::Transfer& /*send*/, const detail::Transfer& /*receive*/,
                           const Memory& /*memory*/) {
    throw Unsupported(nccl_readiness().obstacle);
  }
  virtual void drop_nccl() {}
  virtual std::unique_ptr<WorkspaceLock> make_workspace_lock() { return nullptr; }
  /// `programs` must outlive the result.
  virtual std::unique_ptr<Executable> prepare(const std::vector<Program>& programs) = 0;
};

/// These throw `Unsupported` in a build without that back end. `team` must outlive the result.
std::unique_ptr<Backend> make_cpu_backend(Team& team);
std::unique_ptr<Backend> make_gpu_backend(Team& team, const std::vector<int>& gpus, ncclComm* callers_nccl);

/// Returns an empty string if there is a GPU.
std::string why_no_gpu();
int current_gpu();
Gpu describe_gpu(int gpu);
/// Returns the GPU's model and PCI address, which tells cards apart where each process calls its own number 0.
std::string identify_gpu(int gpu);
/// These open their library, and throw `Unsupported` if it is missing.
std::string cufft_version();
std::string nccl_version();

}  // namespace wefft
