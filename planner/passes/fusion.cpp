#include "planner/passes/fusion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "planner/ir/line_layout.hpp"
#include "planner/ir/operator_sweeps.hpp"
#include "planner/ir/radices.hpp"
#include "planner/ir/tile_model.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

// With shorter runs of neighbouring addresses, strided lines cost more than the two sweeps that joining saves.
constexpr Index kShortestRunBytes = 64;

void note_apart(std::vector<std::string>& notes, const Apply& apply, const std::string& reason) {
  const std::string text = fmt::format("the operator '{}' is not in a transform's kernel: {}",
                                       apply.operators.empty() ? apply.name() : apply.operators.front()->name, reason);
  if (!contains(notes, text)) notes.push_back(text);
}

// The node's transform, if that can join the operators.
std::optional<AxisBody> joinable_transform(const Node& node, const Apply& apply, const Gpu& gpu,
                                           std::vector<std::string>& notes) {
  if (node.is_exchange() || node.as<MovesNode>() != nullptr || node.is_copy() || node.in_body<Apply>() != nullptr)
    return {};
  const auto* transform = node.in_body<Transform>();
  if (apply.frame.is_sphere) {
    note_apart(notes, apply, "it works on a sphere's list, which is small beside the grid");
  } else if (Reductions(apply).bin_numbers > 0) {
    note_apart(notes, apply, "its bins take the shared memory");
  } else if (transform == nullptr) {
    note_apart(notes, apply, "cuFFT transforms the axis beside it");
  } else if (!fits_block(*transform, apply.element.precision, gpu)) {
    note_apart(notes, apply, fmt::format("a line along axis {} is too long for one block", transform->dim - 1));
  } else {
    return AxisBody::of(node.as<KernelNode>()->body);
  }
  return {};
}

Index least_shared_bytes(const Sweep& sweep, const Gpu& gpu) {
  const Lines lines = lines_of(sweep);
  const Index side_by_side = lines.contiguous ? 1 : std::min(lines.count, kShortestRunBytes / lines.point_bytes());
  const Tile tile{.radices = factorizations(radix_products(lines.transform).front()).front(),
                  .lines = static_cast<int>(side_by_side),
                  .padded = false,
                  .blocks = most_blocks_for_fields(lines, gpu)};
  return shared_layout(lines, tile).bytes;
}

// Returns the node's new index.
int join_neighbours(Schedule& schedule, int index, const Gpu& gpu, std::vector<std::string>& notes) {
  Apply apply = *schedule.nodes[index].in_body<Apply>();
  if (apply.whole_dim()) return index;
  int first = index;
  int last = index;
  while (schedule.feeds_next(first - 1) && schedule.nodes[--first].is_copy()) continue;
  while (schedule.feeds_next(last) && schedule.nodes[++last].is_copy()) continue;
  apply.before = joinable_transform(schedule.nodes[first], apply, gpu, notes);
  apply.after = joinable_transform(schedule.nodes[last], apply, gpu, notes);
  if (!apply.before && !apply.after) return index;
  // Only a twiddle lies between two axes.
  if (apply.before && apply.after && apply.before->transform->dim != apply.after->transform->dim) {
    const int wanted = std::get<Twiddle>(apply.builtin.value()).dim;
    (apply.before->transform->dim == wanted ? apply.after : apply.before).reset();
  }

  if (!apply.before) first = index;
  Schedule shorter = schedule;
  shorter.fuse(first, apply.after ? last : index, index);
  shorter.nodes[first].as<KernelNode>()->body = {apply};
  if (const Index bytes = least_shared_bytes(shorter.sweep_form(first), gpu); bytes > gpu.shared_bytes_per_block) {
    note_apart(notes, apply,
               fmt::format("its fields along axis {} would take {} of shared memory, and a block has {}",
                           *apply.whole_dim() - 1, readable_bytes(bytes), readable_bytes(gpu.shared_bytes_per_block)));
    return index;
  }
  schedule = std::move(shorter);
  return first;
}

}  // namespace

void join_operators(Schedule& schedule, const Gpu& gpu, const Choices& choices, std::vector<std::string>& notes) {
  for (int index = 0; index < count(schedule.nodes) && choices.fusion.value_or(true); ++index) {
    if (schedule.nodes[index].in_body<Apply>() != nullptr) index = join_neighbours(schedule, index, gpu, notes);
  }
}

}  // namespace wefft
