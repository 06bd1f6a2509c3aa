// What the public handles point to.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "planner/planner.hpp"
#include "runtime/backend/backend.hpp"
#include "runtime/backend/peer_memory.hpp"
#include "runtime/plan/array_checks.hpp"
#include "runtime/plan/tuning_file.hpp"
#include "runtime/transport/link_probe.hpp"

namespace wefft::detail {

class ContextState {
 public:
  ContextState(std::unique_ptr<Communicator> communicator, const ContextOptions& options)
      : team(std::move(communicator), options), checks_calls(options.check_calls) {}
  ~ContextState();

  Team team;
  bool checks_calls;
  /// The number is the same on all ranks, and higher than that of any earlier context of the same processes.
  int number = 0;
  /// The workspaces and plans that have been made, by which all ranks know each under the same number.
  int workspaces = 0;
  int plans = 0;
  std::unique_ptr<Backend> backend;
  Machine machine;
  LinkQuestions untried_links;
  /// The automatic grids that plans have taken, by what decides their layouts.
  std::map<std::string, std::vector<int>> grids;
  /// The kernels of the context's plans, by their source, which further plans share.
  std::map<std::string, std::weak_ptr<const CompiledKernel>> kernels;
  /// The saved tunings, once the first process has read them.
  std::optional<std::vector<Tuning>> tunings;
  /// The benchmarks may set this, to change the kernels of the plans that they make.
  std::function<BlockWrapper(const Program&, const Step&)> wrap_blocks;
  /// The GPU of each local rank, or -1 on the CPU.
  std::vector<int> gpus;

  int local_ranks() const { return count(gpus); }
  int first_rank() const { return team.rank(); }
  /// Throws `BadRequest` unless this process has such a rank.
  void check_local(int local) const;
  /// Starts an execution, which `call` names as in "runs plan 1". Throws if the context has failed or is closed or, in
  /// the checking mode, if another rank makes another call.
  void begin_call(const std::function<std::string()>& call);
  /// Starts a call that waits for all ranks anyway, and so always compares it with theirs.
  void begin_collective(const std::string& call, bool on_borrowed_memory = false);

  /// Collective. Makes the link ready for a plan, and throws `Unsupported` if it does not work.
  void require_link(Transport link);
  /// Leaves the other ranks. When MPI ends this is not interruptible, since the caller's function may be gone by then.
  void close(bool is_interruptible);

 private:
  void require_open();

  bool is_closed_ = false;
};

class WorkspaceState {
 public:
  std::shared_ptr<ContextState> context;
  std::size_t bytes = 0;
  /// A workspace in the caller's memory has no number.
  std::optional<int> number = {};
  std::vector<Memory> memory = {};
  std::unique_ptr<WorkspaceLock> lock = {};
  /// The handle by which peers in other processes map this memory, and their workspaces, once a plan needs them.
  SharedMemory shared = {};
  std::unique_ptr<PeerMemory> peers = {};
  /// The halo that holds the workspace from its start to its finish.
  struct Started {
    int plan;
    std::weak_ptr<const void> owner;
    Direction direction;
    std::vector<Arguments> arguments;
  };
  std::optional<Started> started = {};
  /// Its memory is null, since no call has needed it yet. Only a context of one rank has such workspaces.
  bool is_deferred = false;

  /// Allocates the memory, if that was deferred. The caller may be capturing a stream.
  void claim();
};

/// Collective.
std::shared_ptr<WorkspaceState> allocate_workspace(const std::shared_ptr<ContextState>& context, std::size_t bytes,
                                                   bool is_deferred = false);

class PlanState {
 public:
  /// One direction of the plan.
  struct Half {
    /// Each local rank has a program.
    std::vector<Program> programs;
    std::optional<SignalBoard> board;
    std::unique_ptr<Executable> executable;
    bool is_loaded = false;
    /// It was loaded before the workspace had memory.
    bool awaits_workspace = false;
    /// The first call makes the checks.
    std::optional<ArrayChecks> checks;
  };

  std::shared_ptr<ContextState> context;
  std::shared_ptr<WorkspaceState> workspace;
  /// The part of the workspace that the plan uses: the values of either direction, and cuFFT's work area behind them.
  Index workspace_bytes = 0;
  /// Where those lie on each local rank.
  std::vector<Scratch> scratch;
  bool is_workspace_given = false;
  int number = 0;
  Blueprint blueprint;
  /// An array of wefft's own that every call binds, which a graph of the caller's must keep alive with the plan.
  std::shared_ptr<const void> bound_array;
  /// Aligned stand-ins for a local rank's source and target, made when a call first needs them.
  std::vector<std::array<Memory, 2>> stand_ins;
  std::vector<std::shared_ptr<const CompiledKernel>> kernels;
  std::array<Half, 2> halves;

  Stamp stamp(Direction direction) const { return stamp_of(context->number, number, direction); }
  Half& half(Direction direction) { return halves[static_cast<int>(direction)]; }
  /// Gives the direction its workspace, if it still lacks that, and runs it.
  void run(Direction direction, const Call& call);
  /// The room that a local rank's array needs. A plan that runs only forward has the other's all the same.
  Index bytes_read_by(Direction direction, int local) const {
    const Program& program = halves.front().programs[local];
    return direction == Direction::forward ? program.source_bytes : program.target_bytes;
  }
  /// Checks the types and sizes of a call's arrays, and returns each local rank's arguments.
  std::vector<Arguments> arguments_for(Direction direction, const Operand<const void>& source,
                                       const Operand<void>& target, Stream stream) const;
  /// Replaces unaligned arrays by stand-ins, and returns the copies of their points that go around the call.
  Staging stage_unaligned(Direction direction, std::span<Arguments> arguments);
};

/// Opens the public classes to the rest of wefft.
struct Access {
  template <class Handle>
  static const auto& state(const Handle& handle) {
    return handle.state_;
  }
  static Context context(std::shared_ptr<ContextState> state) { return Context(std::move(state)); }
  static Plan plan(std::shared_ptr<PlanState> state) { return Plan(std::move(state)); }
  static Workspace workspace(std::shared_ptr<WorkspaceState> state) { return Workspace(std::move(state)); }
  /// The layout of the array that `direction` reads.
  static Layout layout(const Blueprint& blueprint, Direction direction, int rank);
  static Layout layout(const Blueprint& blueprint, const PortArray& port, int rank);
  /// The same memory as a block whose points include the ghosts, in an array that has grown by as many.
  static Layout with_ghosts(Layout layout);
  static const auto& value(const Binding& binding) { return binding.value_; }

 private:
  static Layout layout(const Blueprint& blueprint, const DistributedArray& array, Space space, int rank);
};

}  // namespace wefft::detail
