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

inline Direction opposite(Direction direction) {
  return direction == Direction::forward ? Direction::backward : Direction::forward;
}

/// Lets through one execution at a time. Each workspace has one; on the CPU it has nothing to do.
class Turnstile {
 public:
  virtual ~Turnstile() = default;
};

/// One kernel step's source, and its binary for each local rank. Steps with equal source share their binaries.
struct CompiledKernel {
  KernelSource source;
  std::vector<std::shared_ptr<const std::string>> binaries;

  /// A local rank's binary as its device holds it. Copies of this share that, while any plan uses it.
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
  /// For each local rank.
  std::vector<Scratch> scratch;
  Turnstile* turnstile = nullptr;
  /// Null unless the program needs one.
  SignalBoard* board = nullptr;
  /// MPI messages go through pinned memory.
  bool stages_messages = false;
  Stamp stamp = kNoPlan;
};

struct StepSpan {
  double start_ms = 0;
  double end_ms = 0;
};

/// By local rank and step, from the start of an execution. A span leaves out the wait for signals before its step.
using Timeline = std::vector<std::vector<StepSpan>>;

enum class CopyWay { to_host, to_device, within_device };

/// Runs beside the steps, and is ordered against nothing. Each has one copy under way at a time.
class Copy {
 public:
  virtual ~Copy() = default;

  virtual void start(void* to, const void* from, std::size_t bytes) = 0;
  virtual bool is_done() = 0;
};

/// A link is timed by the best of so many, since the first pays for connecting.
constexpr int kMessagesInProbe = 3;

struct NcclReadiness {
  /// Empty if this process can use NCCL.
  std::string obstacle;
  /// Two ranks of a node with the same one cannot join.
  std::string device;
};

/// The copies between the caller's arrays and their aligned stand-ins, around one execution.
struct Staging {
  struct Copy {
    int local;
    StridedCopy points;
  };

  /// The execution's, for their streams.
  std::span<const Arguments> arguments = {};
  Turnstile* turnstile = nullptr;
  std::vector<Copy> in = {};
  std::vector<Copy> out = {};
};

/// One execution. The arrays are checked and aligned.
struct Call {
  std::span<const Arguments> arguments;
  /// What a graph of the caller's must keep alive, if the call is captured into one.
  std::shared_ptr<void> owner = {};
  /// Only this step, for profiling: nothing orders it against other executions. Between processes, not an exchange.
  std::optional<int> only_step = {};
  /// If set, the call waits for the execution and fills this in. All ranks must ask for it, outside any capture.
  Timeline* timeline = nullptr;
  /// A finish follows its start, with the same arrays.
  Part part = Part::whole;
};

struct KernelResources {
  int registers = 0;
  int spilled_bytes = 0;
};

/// One direction's programs for the local ranks, made ready in three steps so that all ranks can agree between them.
class Executable {
 public:
  virtual ~Executable() = default;

  virtual std::size_t library_bytes() const = 0;
  /// Local, and may fail. `kernels` has an entry for each step, which is empty for other kinds, and then any of
  /// `guard_sources`.
  virtual void load(const std::vector<CompiledKernel>& kernels, const Wiring& wiring) = 0;
  /// Collective.
  virtual void connect() = 0;

  virtual void run(const Call& call) = 0;
  virtual KernelResources resources(int /*step*/) const { return {}; }
};

class Backend {
 public:
  virtual ~Backend() = default;

  /// What plans are made for: the least that any local rank has.
  virtual Gpu gpu() const = 0;
  /// Equal in processes whose first ranks share a GPU.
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

  /// Throws `DeviceError` with the size.
  virtual Memory allocate(int local, std::size_t bytes) = 0;
  /// The same, even while the caller captures a stream.
  virtual Memory allocate_for_call(int local, std::size_t bytes) { return allocate(local, bytes); }
  /// Between the host and a rank, after that rank's earlier work.
  virtual void copy(int local, void* to, const void* from, std::size_t bytes) = 0;
  /// Waits for all work on the ranks' GPUs. A long wait calls `poll` every 20 ms, and ends if that throws.
  virtual void synchronize(const std::function<void()>& poll = {}) = 0;
  /// These are ordered on the ranks' streams. By default the host copies at once.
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
  /// The best of `kMessagesInProbe` exchanges, in seconds. `memory` holds both messages.
  virtual double time_nccl(const detail::Transfer& /*send*/, const detail::Transfer& /*receive*/,
                           const Memory& /*memory*/) {
    throw Unsupported(nccl_readiness().obstacle);
  }
  virtual void drop_nccl() {}
  virtual std::unique_ptr<Turnstile> make_turnstile() = 0;
  /// `programs` must outlive the result.
  virtual std::unique_ptr<Executable> prepare(const std::vector<Program>& programs) = 0;
};

/// These throw `Unsupported` in a build without them. `team` must outlive the result.
std::unique_ptr<Backend> make_cpu_backend(Team& team);
std::unique_ptr<Backend> make_gpu_backend(Team& team, const std::vector<int>& gpus, ncclComm* callers_nccl);

/// Empty if there is a GPU.
std::string why_no_gpu();
int current_gpu();
void set_current_gpu(int gpu);
Gpu describe_gpu(int gpu);
/// Its model and PCI address, which tells cards apart where each process calls its own number 0.
std::string identify_gpu(int gpu);

}  // namespace wefft
