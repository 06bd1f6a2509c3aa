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
  // A transform takes a power of two on the way, which changes no bit of the result.
  const auto take_share = [&](AxisBody& axis) {
    const auto length = static_cast<double>(axis.transform->complex_length());
    axis.scale = {std::ldexp(1.0, std::ilogb(std::max(apply.input_scale, 1 / length)))};
    apply.input_scale /= axis.scale->factor;
  };
  if (apply.outer) take_share(apply.outer->before);
  take_share(*apply.before);
}

// The schedules in which a new kernel scales the source.
std::vector<Schedule> scaled_first(const Schedule& schedule, double factor) {
  const DistributedArray& input = schedule.input(0);
  std::vector<DistributedArray> layouts{input, input, input.dense(input.distribution, input.order)};
  // With padded rows, real numbers can wait in the target and be transformed there.
  if (!input.element.is_complex) {
    layouts[1].row_slack = 1;
    layouts[1].row_multiple = 2;
  }
  const auto* library = schedule.nodes.front().as<LibraryNode>();
  std::vector<Schedule> found;
  for (const DistributedArray& array : layouts) {
    if (library != nullptr && !library_batching(array, library->transforms, schedule.output(0))) continue;
    Schedule early = schedule;
    const int scaled = early.add({array});
    const int unscaled = std::exchange(early.nodes.front().inputs.front(), scaled);
    early.nodes.insert(early.nodes.begin(), {KernelNode{{Scale{factor}}}, {unscaled}, {scaled}});
    if (can_place(early)) found.push_back(std::move(early));
  }
  std::ranges::stable_sort(found, {}, least_memory);
  return found;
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
  std::vector<Schedule> early = factor < 1 ? scaled_first(schedule, factor) : std::vector<Schedule>{};
  const int between = schedule.add({schedule.target()});
  schedule.nodes.back().outputs.front() = between;
  schedule.nodes.push_back({KernelNode{{Scale{factor}}}, {between}, {schedule.result}});
  if (!early.empty() && least_memory(early.front()) <= least_memory(schedule)) schedule = std::move(early.front());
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
