#include "planner/passes/room.hpp"

#include <algorithm>
#include <map>

#include "planner/passes/allocator.hpp"
#include "planner/passes/liveness.hpp"

namespace wefft {
namespace {

// Only kernels touch the node's output, so that may have any strides.
bool may_have_room(const Schedule& schedule, int node) {
  return schedule.feeds_next(node) && !schedule.output(node).is_packed() && schedule.output(node).capacities.empty() &&
         schedule.nodes[node].is_full_sweep() && schedule.nodes[node + 1].is_full_sweep();
}

bool could_work_in_place(const Schedule& schedule, int node) {
  if (!may_have_room(schedule, node - 1) || !may_have_room(schedule, node)) return false;
  const DistributedArray& from = schedule.input(node);
  const DistributedArray& to = schedule.output(node);
  return from.element == to.element && from.distribution == to.distribution && from.order == to.order &&
         schedule.reads_slices(node) == schedule.reads_slices(node + 1) &&
         loads_before_storing(*schedule.nodes[node].as<KernelNode>());
}

}  // namespace

void grow_in_place(Schedule& schedule) {
  const auto saves_memory = [](const Node& node) { return node.has_operators() || node.split.alive > 0; };
  if (std::ranges::none_of(schedule.nodes, saves_memory)) return;
  for (int first = 0, end = 0; first < count(schedule.nodes); first = ++end) {
    Extents room = schedule.input(first).shape;
    for (; could_work_in_place(schedule, end); ++end)
      std::ranges::transform(room, schedule.output(end).shape, room.begin(), std::ranges::max);
    if (end == first) continue;
    Schedule roomy = schedule;
    for (int node = first; node <= end; ++node) roomy.input(node).make_room(room);
    if (can_place(roomy) && least_memory(roomy) < least_memory(schedule)) schedule = std::move(roomy);
  }
}

void borrow_callers_layouts(Schedule& schedule) {
  // Arrays gain only if their neighbours change too, so all borrow first, and then each tries its other layouts.
  std::map<int, std::vector<DistributedArray>> others;
  for (int number = 0; number < count(schedule.values); ++number) {
    GlobalValue& value = schedule.values[number];
    if (value.kind != ValueKind::temporary || !value.on_host) continue;
    for (const DistributedArray* callers : {&schedule.source(), &schedule.target()}) {
      const DistributedArray& own = value.array;
      if (callers->shape != own.shape || callers->element != own.element || callers->order != own.order) continue;
      others[number].insert(others[number].begin(), std::exchange(value.array, *callers));
    }
  }
  for (const auto& [number, layouts] : others) {
    for (const DistributedArray& layout : layouts) {
      Schedule other = schedule;
      other.values[number].array = layout;
      if (least_memory(other) <= least_memory(schedule)) schedule = std::move(other);
    }
  }
}

}  // namespace wefft
