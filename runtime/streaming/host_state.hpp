// What a host plan holds, and how it runs.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "planner/streaming/streaming_blueprint.hpp"
#include "runtime/memory/memory.hpp"
#include "runtime/plan/array_checks.hpp"
#include "runtime/streaming/slice_mover.hpp"
#include "wefft/host_plan.hpp"

namespace wefft::detail {

class HostPlanState {
 public:
  HostPlanState(const Context& context, const Problem& problem, const HostOptions& options);

  /// The arguments must have all their ports. This checks their memory.
  void execute(Direction direction, const Arguments& arguments);
  void use_scratch(std::span<std::byte> memory);

  const StreamingBlueprint& blueprint() const { return blueprint_; }
  /// The list has one program, the host's.
  const std::vector<Program>& programs(Direction direction) const { return programs_[static_cast<int>(direction)]; }
  int ranks() const { return count(workers_); }

 private:
  /// What one rank holds.
  struct Worker {
    Context context;
    Memory memory = {};
    /// There is a plan for each direction, round and size of slice.
    std::array<std::vector<std::vector<std::shared_ptr<Plan>>>, 2> plans = {};
    std::unique_ptr<Link> kernels = {};
    std::array<std::unique_ptr<SliceMover>, 2> movers = {};
  };
  /// Holds the plan for one call, and refuses while another holds it.
  struct Claim {
    explicit Claim(std::atomic<bool>& flag);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { is_running = false; }
    std::atomic<bool>& is_running;
  };
  class Execution;

  void equip(Worker& worker, int threads) const;
  /// This comes before the first slice moves, so that a failure leaves the arrays as they were.
  void load_slices(Direction direction);
  std::byte* scratch_for(const Program& program);

  StreamingBlueprint blueprint_;
  std::array<std::vector<Program>, 2> programs_;
  std::array<std::optional<ArrayChecks>, 2> checks_;
  std::vector<Worker> workers_;
  std::function<void(double)> progress_;
  std::span<std::byte> scratch_;
  Memory own_scratch_;
  std::atomic<bool> is_running_ = false;
  /// The CPU back end's kernels keep their threads' state in their libraries, which ranks share.
  std::mutex cpu_kernels_;
};

}  // namespace wefft::detail
