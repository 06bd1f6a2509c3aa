#include "planner/model/time_model.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <limits>
#include <optional>

#include "wefft/error.hpp"

namespace wefft {
namespace {

constexpr double kMsPerUs = 1e-3;
// A kernel that has half of the places for blocks runs at this share of its speed.
constexpr double kSpeedOnHalfGpu = 0.6;
// The first blocks of such a kernel load and compute for this long before anything reaches the link.
constexpr double kLinkIdleUs = 10;
// Where more ranks than this share a GPU, a sample of them stands for all.
constexpr int kMostNeighbours = 15;

double transfer_ms(double bytes, Index bytes_per_s, double efficiency) {
  return 1e3 * bytes / (static_cast<double>(bytes_per_s) * efficiency);
}

// The time of a task that has the GPU to itself.
struct Duration {
  double ms = 0;
  /// The share of that time for which the task keeps the memory busy.
  double memory_share = 0;
};

Duration duration_of(const Machine& machine, const ModelledTask& task) {
  const Demand& demand = task.demand;
  const Gpu& gpu = machine.gpu;
  const Speeds& speeds = machine.speeds;
  const Efficiency& efficiency = speeds.efficiency;
  const double in_node = efficiency.in_node(demand.transport);
  const double memory_ms = transfer_ms(demand.memory_bytes, gpu.memory_bytes_per_s, efficiency.memory);
  const double moving_ms =
      std::max({memory_ms / (task.leaves_room ? kSpeedOnHalfGpu : 1),
                transfer_ms(demand.peer_bytes, gpu.peer_bytes_per_s, in_node),
                transfer_ms(demand.host_bytes, gpu.host_bytes_per_s, in_node),
                transfer_ms(demand.network_bytes, speeds.network_bytes_per_s, efficiency.network)});
  const double staging_ms = 2 * transfer_ms(demand.staged_bytes, gpu.host_bytes_per_s, efficiency.staging);

  double fixed_us = demand.launches * speeds.launch_us + demand.messages * speeds.message_us;
  if (task.leaves_room) fixed_us += kLinkIdleUs;
  if (demand.network_bytes > 0) {
    fixed_us += speeds.network_latency_us;
  } else if (task.is_signalled || (demand.messages > 0 && demand.peer_bytes + demand.host_bytes > 0)) {
    fixed_us += speeds.node_latency_us;
  }
  const double ms = moving_ms + staging_ms + fixed_us * kMsPerUs;
  return {ms, ms > 0 ? memory_ms / ms : 0};
}

struct Queue {
  std::deque<int> tasks;
  /// The time that the front task still needs, once it has started.
  std::optional<Duration> left;
};

// The share of its own speed at which each queue's task runs. They share the memory's bandwidth, of which a kernel that
// leaves room takes what it needs first.
std::array<double, 2> speeds_of(const std::array<Queue, 2>& queues, const std::vector<ModelledTask>& tasks) {
  if (!queues[0].left || !queues[1].left) return {1, 1};
  const double local = queues[0].left->memory_share;
  const double link = queues[1].left->memory_share;
  if (tasks[queues[1].tasks.front()].leaves_room) return {std::min(kSpeedOnHalfGpu, (1 - link) / local), 1};
  const double shared = 1 / std::max(1.0, local + link);
  return {shared, shared};
}

std::vector<ModelledTask> tasks_of(const Machine& machine, const Program& program) {
  std::vector<ModelledTask> tasks;
  for (const Step& step : program.steps) {
    ModelledTask task{demand_of(machine, program, step), step.is_exchange() || leaves_room(step)};
    task.leaves_room = leaves_room(step);
    for (const Dependency& after : step.after) {
      // Another rank's step ends when this rank's does.
      if (after.step < count(tasks) && (task.after.empty() || task.after.back() != after.step)) {
        task.after.push_back(after.step);
      }
      const bool is_edge =
          after.rank == program.rank || (machine.shares_graph() && machine.gpus.joins(after.rank, program.rank));
      task.is_signalled = task.is_signalled || !is_edge;
    }
    tasks.push_back(std::move(task));
  }
  return tasks;
}

}  // namespace

std::vector<ModelledSpan> modelled_spans(const Machine& machine, const std::vector<ModelledTask>& tasks) {
  std::array<Queue, 2> queues;
  for (int index = 0; index < count(tasks); ++index) queues[tasks[index].is_exchange ? 1 : 0].tasks.push_back(index);
  std::vector<ModelledSpan> spans(tasks.size());
  std::vector<bool> ended(tasks.size());
  double now = 0;
  // Each round ends a task: the earliest that is left can always start.
  for (int round = 0; round < count(tasks); ++round) {
    for (Queue& queue : queues) {
      if (queue.tasks.empty() || queue.left) continue;
      const ModelledTask& task = tasks[queue.tasks.front()];
      if (!std::ranges::all_of(task.after, [&](int other) { return ended[other]; })) continue;
      queue.left = duration_of(machine, task);
      spans[queue.tasks.front()].start_ms = now;
    }
    const std::array<double, 2> speeds = speeds_of(queues, tasks);
    Queue* first_to_end = nullptr;
    double least_ms = std::numeric_limits<double>::infinity();
    for (int index = 0; index < 2; ++index) {
      Queue& queue = queues[index];
      if (!queue.left || queue.left->ms / speeds[index] >= least_ms) continue;
      least_ms = queue.left->ms / speeds[index];
      first_to_end = &queue;
    }
    if (first_to_end == nullptr) throw InternalError("a modelled task waits for a later one");
    now += least_ms;
    for (int index = 0; index < 2; ++index) {
      if (queues[index].left) queues[index].left->ms -= least_ms * speeds[index];
    }
    spans[first_to_end->tasks.front()].end_ms = now;
    ended[first_to_end->tasks.front()] = true;
    first_to_end->tasks.pop_front();
    first_to_end->left.reset();
  }
  return spans;
}

double end_ms(const std::vector<ModelledSpan>& spans) {
  double last = 0;
  for (const ModelledSpan& span : spans) last = std::max(last, span.end_ms);
  return last;
}

std::vector<ModelledSpan> modelled_steps(const Blueprint& blueprint, const Program& program) {
  const Machine& machine = blueprint.machine;
  std::vector<ModelledTask> tasks = tasks_of(machine, program);
  std::vector<int> neighbours = machine.gpus.members(program.rank, machine.ranks);
  std::erase(neighbours, program.rank);
  const int samples = std::min(count(neighbours), kMostNeighbours);
  for (int sample = 0; sample < samples; ++sample) {
    const Program other = make_program(blueprint, program.direction, neighbours[sample * count(neighbours) / samples]);
    for (int step = 0; step < count(tasks); ++step) {
      tasks[step].demand.add_neighbour(demand_of(machine, other, other.steps[step]),
                                       static_cast<double>(count(neighbours)) / samples);
    }
  }
  return modelled_spans(machine, tasks);
}

double modelled_ms(const Blueprint& blueprint, Direction direction) {
  const auto of_rank = [&](int rank) {
    return end_ms(modelled_steps(blueprint, make_program(blueprint, direction, rank)));
  };
  // The first rank has the largest blocks. The last may have the fewest peers.
  const Machine& machine = blueprint.machine;
  const bool all_are_peers = machine.peers.first_outsider(machine.ranks) == machine.ranks;
  return all_are_peers ? of_rank(0) : std::max(of_rank(0), of_rank(machine.ranks - 1));
}

}  // namespace wefft
