#include "planner/passes/hoisting.hpp"

#include <utility>

namespace wefft {

std::optional<Schedule> hoisted(Schedule schedule) {
  std::vector<int> transforms;
  for (int node = 0; node < count(schedule.nodes); ++node) {
    const Node& own = schedule.nodes[node];
    if (own.is_copy() || own.is_exchange()) continue;
    const auto* transform = own.in_body<Transform>();
    if (transform == nullptr || transform->is_real || own.as<KernelNode>()->body.size() > 1) return {};
    transforms.push_back(node);
  }
  if (schedule.direction != Direction::backward || count(transforms) < 3) return {};
  const int first = transforms.front();
  const DistributedArray before = schedule.input(first);
  Node& last = schedule.nodes[transforms.back()];
  if (before.distribution == schedule.input(transforms[1]).distribution ||
      before.distribution[last.in_body<Transform>()->dim].parts > 1)
    return {};
  Body body = std::exchange(last.as<KernelNode>()->body, {});
  const int between = schedule.add({before});
  const int input = std::exchange(schedule.nodes[first].inputs.front(), between);
  schedule.nodes.insert(schedule.nodes.begin() + first, {KernelNode{std::move(body)}, {input}, {between}});
  return schedule;
}

void hoist_last_axis(Schedule& schedule, const Choices& choices) {
  if (choices.hoist != true) return;
  if (std::optional<Schedule> early = hoisted(schedule)) schedule = std::move(*early);
}

}  // namespace wefft
