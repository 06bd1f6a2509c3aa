#include "planner/passes/size_class.hpp"

#include <algorithm>

namespace wefft {
namespace {

// The first is about one wave of small blocks, and the second so many that the last wave does not matter.
constexpr Index kTypicalSmallBytes = Index{1} << 20;
constexpr Index kTypicalLargeBytes = Index{256} << 20;
// A batch of one has kernels of its own.
constexpr Index kSmallestBatch = 2;

}  // namespace

bool is_large(const Schedule& schedule, const Gpu& gpu) {
  return std::ranges::any_of(schedule.values,
                             [&](const GlobalValue& value) { return value.array.most_bytes() >= gpu.l2_bytes / 4; });
}

Sweep typical_sweep(const Schedule& schedule, int node, const Gpu& gpu) {
  Sweep sweep = schedule.sweep_form(node);
  Bound& batch = sweep.extents.front();
  if (batch.is_fixed()) return sweep;
  const auto* apply = find_node<Apply>(sweep.body);
  Extents member = sweep.load_form.most_extents;
  member.front() = 1;
  const Index bytes = is_large(schedule, gpu) ? kTypicalLargeBytes : kTypicalSmallBytes;
  batch.most = std::max(kSmallestBatch, bytes / std::max<Index>(1, product(member) * sweep.load_form.element.bytes()));
  batch.most *= apply != nullptr ? apply->fields_in_box() : 1;
  sweep.load_form.most_extents.front() = sweep.store_form.most_extents.front() = batch.most;
  return sweep;
}

}  // namespace wefft
