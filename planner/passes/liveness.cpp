#include "planner/passes/liveness.hpp"

#include "planner/base/match.hpp"
#include "planner/ir/sliced_run.hpp"

namespace wefft {
namespace {

int real_dim_of(const Transform* transform) { return transform != nullptr && transform->is_real ? transform->dim : -1; }

bool kernel_works_in_place(const KernelNode& kernel, const DistributedArray& from, const DistributedArray& to) {
  if (!loads_before_storing(kernel)) return false;
  for (const std::optional<Shuffle>& shuffle : {from.shuffle, to.shuffle}) {
    if (shuffle && !holds_whole_lines(kernel.body, shuffle->dim)) return false;
  }
  if (const auto* apply = find_node<Apply>(kernel.body)) {
    // With other numbers of fields, one member's would take the place of another's.
    const bool keeps_members = from.shape.front() == to.shape.front() || from.shape.front() == apply->fields_in_box();
    return keeps_members && apply->outputs() > 0 && are_parts_of_one(from, to);
  }
  if (!from.spare.empty() || !to.spare.empty() || find_node<Untangle>(kernel.body) != nullptr)
    return are_parts_of_one(from, to);
  const auto* digits = find_node<DigitReversal>(kernel.body);
  int real_dim = digits != nullptr && from.element != to.element ? digits->dim : -1;
  const auto* legs = find_node<Legs>(kernel.body);
  for (const AxisBody& axis : legs != nullptr ? legs->axes : std::vector{AxisBody::of(kernel.body)}) {
    if (axis.transform && !axis.prologue && !axis.epilogue)
      real_dim = std::max(real_dim, real_dim_of(&*axis.transform));
  }
  return same_addresses(from, to, real_dim);
}

bool works_in_place(const Schedule& schedule, int node) {
  const DistributedArray& from = schedule.input(node);
  const DistributedArray& to = schedule.output(node);
  return match(
      schedule.nodes[node].work, [&](const KernelNode& kernel) { return kernel_works_in_place(kernel, from, to); },
      [&](const LibraryNode& library) { return same_addresses(from, to, real_dim_of(&library.transforms.back())); },
      [](const MovesNode&) { return true; },
      [](const OneOf<ExchangeNode, TransferNode, SliceNode> auto&) { return false; });
}

// Whether each slice of a run's result has the addresses of the same slice of its source.
bool slices_return(const Split& split, const DistributedArray& source, const DistributedArray& result) {
  const int row = source.order.back();
  const bool has_real_rows = source.element != result.element && split.parts_along(row) == 1;
  // With other numbers of fields, one member's would take the place of another's.
  const bool keeps_members = split.parts_along(0) == 1 || source.shape.front() == result.shape.front();
  return split.all_parts() == 1 || (keeps_members && are_parts_of_one(source, result)) ||
         same_addresses(source, result, has_real_rows ? row : -1);
}

int overwritten_by(const Schedule& schedule, int node) {
  const bool ends_run = schedule.reads_slices(node) && schedule.nodes[node].split.alive == 0;
  if (const SlicedRun run(schedule, node); ends_run && run.has_exchange())
    return run.returns_to_source() ? schedule.nodes[run.first].inputs.front() : -1;
  int first = node;
  while ((ends_run && schedule.reads_slices(first)) || schedule.input_kind(first) == ValueKind::messages) --first;
  const bool may = ends_run ? slices_return(schedule.nodes[node].split, schedule.input(first), schedule.output(node))
                            : works_in_place(schedule, node);
  return may ? schedule.nodes[first].inputs.front() : -1;
}

}  // namespace

// A kernel that is only the end of a line takes single points, which other threads need too.
bool loads_before_storing(const KernelNode& kernel) {
  return selection_of(kernel.body) == nullptr && keeps_lines(kernel.body) &&
         (first_end_of(kernel.body) == nullptr || find_node<Transform>(kernel.body) != nullptr);
}

std::vector<Lifetime> lifetimes_of(const Schedule& schedule) {
  std::vector<Lifetime> lifetimes{{Schedule::kSource}};
  std::vector<int> last_uses(schedule.values.size());
  for (int index = 0; index < count(schedule.nodes); ++index) {
    const Node& node = schedule.nodes[index];
    for (int value : node.inputs) last_uses[value] = index;
    for (int value : node.outputs) {
      const ValueKind kind = schedule.values[value].kind;
      if (kind == ValueKind::port) continue;
      last_uses[value] = kind == ValueKind::result ? count(schedule.nodes) : index;
      // Slices that are under way at once have different parts of their ring, so a ring's life starts with its node.
      const int slices = schedule.is_in_slices(index, value) ? node.split.alive : 0;
      int first = slices > 0 ? index : schedule.first_concurrent(node.is_bypassed() ? index - 1 : index);
      // Around an exchange the nodes are whole rings apart, so their rings are all in use together.
      if (const SlicedRun run(schedule, index); slices > 0 && run.has_exchange()) first = run.first;
      lifetimes.push_back(
          {value, index, first, 0, slices, value == node.outputs.front() ? overwritten_by(schedule, index) : -1});
    }
  }
  for (Lifetime& lifetime : lifetimes) lifetime.last = last_uses[lifetime.value];
  return lifetimes;
}

}  // namespace wefft
