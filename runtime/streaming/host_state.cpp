#include "runtime/streaming/host_state.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>

#include "planner/base/fail.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/problem_json.hpp"
#include "planner/verify/verifier.hpp"
#include "runtime/plan/plan_builder.hpp"

namespace wefft::detail {
namespace {

// The verifier is quadratic. Past this, only the programs of the slices go through it.
constexpr int kMostStepsVerified = 6000;
constexpr int kMostThreadsPerCopy = 8;
// The rest of the free memory is left for kernels, graphs and the caller's other work.
constexpr double kShareOfFreeMemory = 0.9;
constexpr std::size_t kMostUnequalRoom = 4;
// The CPU back end's memory is the host's, so nothing is gained by holding more.
constexpr Index kLimitOnCpu = Index{1} << 30;

// The context's ranks that could take part.
std::vector<int> candidate_ranks(const ContextState& context, const HostOptions& options) {
  const std::optional<int> wanted = options.ranks;
  if (context.team.size() > 1) {
    fail<BadRequest>("a host plan takes a whole array in one process, and the context has {}; use a local one",
                     context.team.size());
  }
  if (wanted && (*wanted < 1 || *wanted > context.local_ranks()))
    fail<BadRequest>("the options ask for {} ranks, and the context has {}", *wanted, context.local_ranks());
  if (wanted) return natural_order(*wanted);
  std::vector<int> ranks;
  std::set<int> gpus;
  for (int rank = 0; rank < context.local_ranks(); ++rank) {
    if (gpus.insert(context.gpus[rank]).second) ranks.push_back(rank);
  }
  if (context.gpus.front() < 0) return ranks;
  // All GPUs take slices of one size, so a GPU that others have filled would hold the rest back.
  std::map<int, std::size_t> room;
  std::size_t most = 0;
  for (int rank : ranks) {
    room[rank] = std::min(free_bytes_on(context.gpus[rank]), options.memory_limit.value_or(SIZE_MAX));
    most = std::max(most, room[rank]);
  }
  std::erase_if(ranks, [&](int rank) { return room[rank] < most / kMostUnequalRoom; });
  return ranks;
}

StreamingMachine machine_of(const ContextState& context, const std::vector<int>& ranks, const HostOptions& options) {
  StreamingMachine machine{
      count(ranks),        options.ranks.has_value(),         true, std::numeric_limits<Index>::max(),
      context.machine.gpu, context.machine.compiles_sparingly};
  if (options.memory_limit)
    machine.memory_limit = static_cast<Index>(std::min<std::size_t>(*options.memory_limit, machine.memory_limit));
  for (int rank : ranks) {
    machine.are_peers = machine.are_peers && context.machine.peers.joins(ranks.front(), rank);
    const int gpu = context.gpus[rank];
    const auto sharers = std::ranges::count(ranks, gpu, [&](int other) { return context.gpus[other]; });
    if (gpu < 0 && !options.memory_limit) {
      machine.memory_limit = kLimitOnCpu;
      machine.why_no_more = "that is the CPU back end's default, so give a larger memory limit";
    }
    if (gpu < 0) continue;
    const auto free = static_cast<Index>(free_bytes_on(gpu));
    const Index room = static_cast<Index>(kShareOfFreeMemory * static_cast<double>(free)) / sharers;
    if (room >= machine.memory_limit) continue;
    machine.memory_limit = room;
    machine.why_no_more = fmt::format("GPU {} has only {} free", gpu, readable_bytes(free));
  }
  return machine;
}

Context context_on(int gpu) { return gpu < 0 ? Context::cpu() : Context::local({gpu}); }

}  // namespace

HostPlanState::HostPlanState(const Context& context, const Problem& problem, const HostOptions& options)
    : progress_(options.progress) {
  const ContextState& state = *Access::state(context);
  const std::vector<int> ranks = candidate_ranks(state, options);
  workers_.push_back({context_on(state.gpus[ranks.front()])});
  const auto meter = [&](const Blueprint& slice) {
    return static_cast<Index>(PlanBuilder(Access::state(workers_.front().context), slice).workspace_bytes());
  };
  blueprint_ = make_streaming_blueprint(problem, machine_of(state, ranks, options), options.engine, meter);
  if (!options.ranks && count(ranks) < state.local_ranks() && context.on_gpu()) {
    blueprint_.notes.emplace_back(
        "it leaves out further ranks on the same GPU, and GPUs with far less free memory than the rest");
  }
  for (Direction direction : directions_of(problem)) {
    std::vector<Program>& programs = programs_[static_cast<int>(direction)];
    programs.push_back(make_streaming_program(blueprint_, direction));
    if (count(programs.front().steps) <= kMostStepsVerified) verify(programs);
    while (count(workers_) < blueprint_.schedule(direction).gpus)
      workers_.push_back({context_on(state.gpus[ranks[workers_.size()]])});
  }
  const int threads = static_cast<int>(std::thread::hardware_concurrency()) / (2 * count(workers_));
  for (Worker& worker : workers_) {
    Access::state(worker.context)->machine.compiles_sparingly = state.machine.compiles_sparingly;
    equip(worker, std::clamp(threads, 1, kMostThreadsPerCopy));
  }
}

void HostPlanState::equip(Worker& worker, int threads) const {
  const std::shared_ptr<ContextState>& context = Access::state(worker.context);
  worker.memory = context->backend->allocate(0, blueprint_.device_bytes());
  const auto new_link = [&] { return make_link(worker.context.gpu()); };
  worker.kernels = new_link();
  Index slice_bytes = 0;
  // The two directions mostly have the same slices.
  std::map<std::tuple<std::string, std::vector<int>, Index>, std::shared_ptr<Plan>> made;
  for (Direction direction : directions_of(blueprint_.layouts.problem)) {
    const StreamingSchedule& schedule = blueprint_.schedule(direction);
    for (int index = 0; index < count(schedule.rounds); ++index) {
      const SlicedRound& round = schedule.rounds[index];
      const Index work_offset = schedule.values[schedule.plan_node(index).outputs.back()].place.byte_offset;
      slice_bytes = std::max(slice_bytes, round.slice_bytes);
      auto& plans = worker.plans[static_cast<int>(direction)].emplace_back();
      for (const Blueprint& slice : round.plans) {
        std::shared_ptr<Plan>& plan = made[{to_json(slice.problem), round.sliced_dims(), work_offset}];
        if (!plan) {
          const Workspace workspace(worker.context, {worker.memory.get() + work_offset}, round.work_bytes);
          plan = std::make_shared<Plan>(Access::plan(PlanBuilder(context, slice).finish(workspace)));
        }
        plans.push_back(plan);
      }
    }
  }
  for (auto& mover : worker.movers) mover = std::make_unique<SliceMover>(new_link, threads, slice_bytes);
}

void HostPlanState::load_slices(Direction direction) {
  const std::vector<SlicedRound>& rounds = blueprint_.schedule(direction).rounds;
  for (Worker& worker : workers_) {
    for (int index = 0; index < count(rounds); ++index) {
      for (const std::shared_ptr<Plan>& plan : worker.plans[static_cast<int>(direction)][index])
        load_if_deferred(*Access::state(*plan), rounds[index].direction);
    }
  }
}

HostPlanState::Claim::Claim(std::atomic<bool>& flag) : is_running(flag) {
  if (flag.exchange(true))
    fail<BadRequest>("the host plan is within a call, so neither its progress function nor another thread can use it");
}

void HostPlanState::use_scratch(std::span<std::byte> memory) {
  const Claim claim(is_running_);
  scratch_ = memory;
  own_scratch_.reset();
}

std::byte* HostPlanState::scratch_for(const Program& program) {
  const auto bytes = static_cast<std::size_t>(program.scratch_bytes);
  if (bytes <= scratch_.size()) return scratch_.data();
  if (!own_scratch_ && !scratch_.empty())
    fail<BadRequest>("the scratch has {} bytes, and the call needs {}; size it with scratch_bytes", scratch_.size(),
                     bytes);
  scratch_ = {};
  own_scratch_.reset();
  try {
    own_scratch_ = {static_cast<std::byte*>(allocate_pinned(bytes)),
                    [bytes](std::byte* memory) { free_pinned(memory, bytes); }};
  } catch (const std::bad_alloc&) {
    fail<DeviceError>(
        "cannot allocate {} bytes ({}) of scratch on the host; lend a mapped file with use_scratch, or work in place",
        bytes, readable_bytes(program.scratch_bytes));
  }
  scratch_ = {own_scratch_.get(), bytes};
  return scratch_.data();
}

}  // namespace wefft::detail
