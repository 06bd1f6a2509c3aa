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

Lines typical_lines(const Schedule& schedule, int node, const Gpu& gpu) {
  const Sweep sweep = schedule.sweep_form(node);
  Lines lines = lines_of(sweep);
  if (sweep.extents.front().is_fixed()) return lines;
  Index member_lines = 1;
  for (int dim = 1; dim < count(sweep.extents); ++dim) {
    if (dim != lines.transform.dim) member_lines *= sweep.extents[dim].most;
  }
  const Index member_bytes = member_lines * lines.transform.complex_length() * lines.point_bytes();
  const Index bytes = is_large(schedule, gpu) ? kTypicalLargeBytes : kTypicalSmallBytes;
  lines.count = member_lines * std::max(kSmallestBatch, bytes / member_bytes);
  return lines;
}

}  // namespace wefft
