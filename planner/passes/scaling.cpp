#include "planner/passes/scaling.hpp"

#include <algorithm>
#include <cmath>

#include "planner/ir/library_layout.hpp"
#include "planner/passes/allocator.hpp"

namespace wefft {
namespace {

Apply& apply_of(Node& node) { return std::get<Apply>(node.as<KernelNode>()->body.front()); }

void scale_input(Node& node, double factor) {
  if (node.in_body<Apply>() == nullptr) {
    node.as<KernelNode>()->body.emplace_back(Scale{factor});
    return;
  }
  Apply& apply = apply_of(node);
  apply.input_scale = factor;
  if (!apply.before || factor >= 1) return;
  // The transform takes a power of two on the way, which changes no bit of the result.
  const auto length = static_cast<double>(apply.before->transform->complex_length());
  apply.before->scale = {std::ldexp(1.0, std::ilogb(std::max(factor, 1 / length)))};
  apply.input_scale /= apply.before->scale->factor;
}

// Scales between the node `last` and the operators before it. Returns false if no kernel is there.
bool scale_early(Schedule& schedule, int last, double factor) {
  std::optional<int> first_sweep;
  for (int node = last; node == last || schedule.feeds_next(node); --node) {
    if (schedule.nodes[node].is_full_sweep()) first_sweep = node;
    if (!schedule.feeds_next(node - 1) || !schedule.nodes[node - 1].has_operators()) continue;
    apply_of(schedule.nodes[node - 1]).output_scale *= factor;
    return true;
  }
  if (first_sweep) scale_input(schedule.nodes[*first_sweep], factor);
  return first_sweep.has_value();
}

// The new kernel comes first if the values shrink and that takes no more workspace, and else last.
void add_scaling_kernel(Schedule& schedule, double factor) {
  const Schedule unscaled = schedule;
  const int between = schedule.add({schedule.target()});
  schedule.nodes.back().outputs.front() = between;
  schedule.nodes.push_back({KernelNode{{Scale{factor}}}, {between}, {schedule.result}});
  if (factor > 1) return;
  // With padded rows, real numbers can wait in the target and be transformed there.
  DistributedArray padded = unscaled.source();
  if (!padded.element.is_complex) {
    padded.row_slack = 1;
    padded.row_multiple = 2;
  }
  const auto* library = unscaled.nodes.front().as<LibraryNode>();
  for (const DistributedArray& array : {unscaled.source(), padded}) {
    if (library != nullptr && !library_batching(array, library->transforms, unscaled.output(0))) continue;
    Schedule early = unscaled;
    const int scaled = early.nodes.front().inputs.front() = early.add({array});
    early.nodes.insert(early.nodes.begin(), {KernelNode{{Scale{factor}}}, {Schedule::kSource}, {scaled}});
    if (!can_place(early) || least_memory(early) > least_memory(schedule)) continue;
    schedule = std::move(early);
    return;
  }
}

}  // namespace

void place_scales(Schedule& schedule) {
  for (int node = 0; node < count(schedule.nodes); ++node) {
    if (!schedule.nodes[node].has_operators() || apply_of(schedule.nodes[node]).input_scale == 1) continue;
    scale_early(schedule, node, std::exchange(apply_of(schedule.nodes[node]).input_scale, 1));
  }
  const double factor = std::exchange(schedule.result_scale, 1);
  if (factor == 1) return;
  const int last = schedule.producer(schedule.result);
  if (schedule.nodes[last].has_operators()) {
    apply_of(schedule.nodes[last]).output_scale *= factor;
  } else if (!scale_early(schedule, last, factor)) {
    add_scaling_kernel(schedule, factor);
  }
}

}  // namespace wefft
