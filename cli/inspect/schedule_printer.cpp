#include "cli/inspect/schedule_printer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "planner/base/match.hpp"
#include "planner/emit/labels.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

std::string dim_name(int dim) { return dim == 0 ? "the batch" : fmt::format("axis {}", dim - 1); }

// Gives text such as "complex f64 [64/2, 48, 33], order 1 0 2". A batch of one is left out.
std::string array_text(const DistributedArray& array) {
  std::vector<std::string> extents;
  for (int dim = array.shape.front() == 1 ? 1 : 0; dim < count(array.shape); ++dim) {
    const int parts = array.distribution[dim].parts;
    extents.push_back(parts == 1                     ? fmt::to_string(array.shape[dim])
                      : array.distribution.partition ? fmt::format("{}/boxes", array.shape[dim])
                                                     : fmt::format("{}/{}", array.shape[dim], parts));
  }
  std::string text = fmt::format("{} [{}]", element_text(array.element), fmt::join(extents, ", "));
  if (const Order order = array.effective_order(); !std::ranges::is_sorted(order)) {
    text += ", order";
    for (int dim : order) text += dim == 0 ? " batch" : fmt::format(" {}", dim - 1);
  }
  if (array.is_packed()) text += ", packed";
  if (array.spill)
    text += fmt::format(", with the last {} along {} apart", array.spill->planes, dim_name(array.spill->dim));
  if (array.shuffle) text += fmt::format(", shuffled along {}", dim_name(array.shuffle->dim));
  if (array.has_gaps()) text += ", with gaps";
  if (array.row_multiple > 1) text += fmt::format(", rows padded to multiples of {}", array.row_multiple);
  if (!array.spare.empty())
    text += fmt::format(", with room for {}",
                        shape_text(without_batch({array.shape, array.with_ghosts(array.shape)}).extent));
  return text;
}

std::string value_text(const GlobalValue& value) {
  constexpr std::array kBuffers{"source", "target", "workspace", "port", "scratch"};
  const bool is_room = value.kind == ValueKind::messages || value.kind == ValueKind::work_area;
  std::string text = is_room ? readable_bytes(value.array.most_bytes()) : array_text(value.array);
  if (value.on_host) text += ", on the host";
  if (value.place.bytes > 0) text += fmt::format(", in {}", kBuffers[static_cast<int>(value.place.buffer)]);
  if (value.place.byte_offset > 0) text += fmt::format(" + {}", value.place.byte_offset);
  return text;
}

void add_kernel_traits(std::vector<std::string>& traits, const KernelNode& kernel) {
  const auto* scale = find_node<Scale>(kernel.body);
  const auto* apply = find_node<Apply>(kernel.body);
  if (scale != nullptr) traits.push_back(fmt::format("scales by {:g}", scale->factor));
  if (apply != nullptr && apply->before && apply->before->scale)
    traits.push_back(fmt::format("scales its first transform by {:g}", apply->before->scale->factor));
  if (apply != nullptr && apply->input_scale != 1)
    traits.push_back(fmt::format("scales its inputs by {:g}", apply->input_scale));
  if (apply != nullptr && apply->output_scale != 1)
    traits.push_back(fmt::format("scales its outputs by {:g}", apply->output_scale));
  if (!kernel.tile.radices.empty()) traits.push_back(fmt::format("radices {}", shape_text(kernel.tile.radices)));
  if (kernel.lead_planes > 0)
    traits.push_back(fmt::format("one kernel with the next, {} planes ahead", kernel.lead_planes));
}

std::vector<std::string> traits_of(const Schedule& schedule, int index) {
  const Node& node = schedule.nodes[index];
  std::vector<std::string> traits;
  if (schedule.redistributes(index)) traits.emplace_back(node.pulls() ? "loads from peers" : "stores to peers");
  match(
      node.work, [&](const KernelNode& kernel) { add_kernel_traits(traits, kernel); },
      [&](const ExchangeNode& exchange) {
        if (exchange.bypassed)
          traits.emplace_back(exchange.pairs.has_peers ? "bypassed for peers" : "bypassed for itself");
      },
      [](const OneOf<LibraryNode, MovesNode, TransferNode, SliceNode> auto&) {});
  if (const Split& split = node.split; split.all_parts() > 1) {
    std::vector<std::string> dims;
    for (const Split& outer : split.outer) dims.push_back(dim_name(outer.dim));
    dims.push_back(dim_name(split.dim));
    traits.push_back(fmt::format("{} {} along {}", split.all_parts(), schedule.is_sliced(index) ? "slices" : "chunks",
                                 fmt::join(dims, " and ")));
  }
  if (node.split.has_head()) traits.emplace_back("takes its first part in the chunks of the node before");
  if (node.leaves_room()) traits.emplace_back("leaves room for other kernels");
  if (node.overlaps_previous) traits.emplace_back("overlaps the node before");
  return traits;
}

// Each node has a line, with the array of its first output.
std::string schedule_text(const Schedule& schedule) {
  const std::vector<std::string> names = value_names(schedule);
  const auto named = [&](const std::vector<int>& values) {
    std::string text;
    for (int value : values) text += (text.empty() ? "" : ", ") + names[value];
    return text;
  };
  std::vector<std::pair<std::string, std::string>> rows{{"source", value_text(schedule.values[Schedule::kSource])}};
  for (int index = 0; index < count(schedule.nodes); ++index) {
    const Node& node = schedule.nodes[index];
    rows.emplace_back(fmt::format("{} = {} ({})", named(node.outputs), label_of(schedule, index), named(node.inputs)),
                      value_text(schedule.values[node.outputs.front()]));
    for (const std::string& trait : traits_of(schedule, index)) rows.back().second += "; " + trait;
  }
  std::size_t width = 0;
  for (const auto& row : rows) width = std::max(width, row.first.size());
  std::string text;
  for (const auto& [node, array] : rows) text += fmt::format("  {:{}}  {}\n", node, width, array);
  if (schedule.result_scale != 1)
    text += fmt::format("  the result is still to be scaled by {:g}\n", schedule.result_scale);
  return text;
}

}  // namespace

void PassLog::operator()(std::string_view pass, const Schedule& schedule) {
  if (schedule.direction != direction_) return;
  const std::string now = schedule_text(schedule);
  text_ += std::exchange(last_, now) == now ? fmt::format("after {}: the same\n", pass)
                                            : fmt::format("after {}:\n{}", pass, now);
}

}  // namespace wefft
