#include "planner/passes/scaling.hpp"

#include <algorithm>
#include <cmath>

#include "planner/ir/library_layout.hpp"
#include "planner/ir/tile_model.hpp"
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

// Whether the node is cuFFT because nothing else can transform one of its axes, and not because the caller asked.
bool is_last_resort(const Schedule& schedule, int node, const Gpu& gpu) {
  const auto* library = schedule.nodes[node].as<LibraryNode>();
  if (library == nullptr) return false;
  const Precision precision = schedule.input(node).element.precision;
  const bool is_sphere = std::ranges::any_of(schedule.nodes, [](const Node& other) {
    return other.as<KernelNode>() != nullptr && selection_of(other.as<KernelNode>()->body) != nullptr;
  });
  return std::ranges::any_of(library->transforms, [&](const Transform& transform) {
    return !why_not_generated(transform, precision, gpu, is_sphere).empty();
  });
}

// The schedules in which a new kernel scales the input of a node.
std::vector<Schedule> scaled_before(const Schedule& schedule, int node, double factor) {
  const DistributedArray& input = schedule.input(node);
  std::vector<DistributedArray> layouts{input, input, input.dense(input.distribution, input.order)};
  // With padded rows, real numbers can wait in the target and be transformed there.
  if (!input.element.is_complex) {
    layouts[1].row_slack = 1;
    layouts[1].row_multiple = 2;
  }
  const auto* library = schedule.nodes[node].as<LibraryNode>();
  std::vector<Schedule> found;
  for (const DistributedArray& array : layouts) {
    if (library != nullptr && !library_batching(array, library->transforms, schedule.output(node))) continue;
    Schedule early = schedule;
    const int scaled = early.add({array});
    const int unscaled = std::exchange(early.nodes[node].inputs.front(), scaled);
    early.nodes.insert(early.nodes.begin() + node, {KernelNode{{Scale{factor}}}, {unscaled}, {scaled}});
    if (can_place(early)) found.push_back(std::move(early));
  }
  std::ranges::stable_sort(found, {}, least_memory);
  return found;
}

// Scales between the node `last` and the operators before it. Returns false if no kernel is there.
bool scale_early(Schedule& schedule, int last, double factor, const Gpu& gpu) {
  std::optional<int> first_sweep;
  std::optional<int> unscaled_library;
  for (int node = last; node == last || schedule.feeds_next(node); --node) {
    if (schedule.nodes[node].is_full_sweep()) {
      first_sweep = node;
      unscaled_library.reset();
    } else if (is_last_resort(schedule, node, gpu) || (unscaled_library && !schedule.nodes[node].is_exchange())) {
      unscaled_library = node;
    }
    if (!schedule.feeds_next(node - 1) || !schedule.nodes[node - 1].has_operators()) continue;
    apply_of(schedule.nodes[node - 1]).output_scale *= factor;
    return true;
  }
  if (unscaled_library && factor < 1) {
    schedule = scaled_before(schedule, *unscaled_library, factor).at(0);
    return true;
  }
  if (first_sweep) scale_input(schedule.nodes[*first_sweep], factor);
  return first_sweep.has_value();
}

// The new kernel comes first if the values shrink and that takes no more workspace, and else last.
void add_scaling_kernel(Schedule& schedule, double factor) {
  std::vector<Schedule> early = factor < 1 ? scaled_before(schedule, 0, factor) : std::vector<Schedule>{};
  const int between = schedule.add({schedule.target()});
  schedule.nodes.back().outputs.front() = between;
  schedule.nodes.push_back({KernelNode{{Scale{factor}}}, {between}, {schedule.result}});
  if (!early.empty() && least_memory(early.front()) <= least_memory(schedule)) schedule = std::move(early.front());
}

}  // namespace

void place_scales(Schedule& schedule, const Gpu& gpu) {
  for (int node = 0; node < count(schedule.nodes); ++node) {
    if (!schedule.nodes[node].has_operators() || apply_of(schedule.nodes[node]).input_scale == 1) continue;
    scale_early(schedule, node, std::exchange(apply_of(schedule.nodes[node]).input_scale, 1), gpu);
  }
  const double factor = std::exchange(schedule.result_scale, 1);
  if (factor == 1) return;
  const int last = schedule.producer(schedule.result);
  if (schedule.nodes[last].has_operators()) {
    apply_of(schedule.nodes[last]).output_scale *= factor;
  } else if (!scale_early(schedule, last, factor, gpu)) {
    add_scaling_kernel(schedule, factor);
  }
}

}  // namespace wefft
