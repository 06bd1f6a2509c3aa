#include "planner/passes/slices.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/passes/allocator.hpp"
#include "planner/passes/overlap.hpp"
#include "planner/passes/rings.hpp"
#include "planner/passes/room.hpp"

namespace wefft {
namespace {

// Each slice costs each kernel some microseconds of ramp and tail.
constexpr Index kLeastSliceBytes = Index{64} << 20;
// A kernel that cannot store in place pays for every sector that it fills in part.
constexpr Index kRowAlignment = 128;
// One slice starts while the other ends, so that no multiprocessor idles between them.
constexpr int kSlicesAlive = 2;
// Fewer slices would save little.
constexpr int kLeastDefaultSlices = 6;

struct LocalSlices {
  int dim;
  int first;
  int last;
};

bool can_slice(const Schedule& schedule, int index, int dim) {
  const Node& node = schedule.nodes[index];
  if (!node.is_full_sweep() || node.split.parts > 1 || !can_be_cut_along(node, dim)) return false;
  const DistributedArray& input = schedule.input(index);
  const bool is_regular =
      input.capacities.empty() && schedule.output(index).capacities.empty() && !input.distribution.partition;
  // Cutting rows is slower, but the factors of a long column may have no other dimension.
  const bool may_cut_rows = node.transforms_factor() && !node.has_operators() && !node.pulls();
  return (dim == 0 || is_regular) &&
         (may_cut_rows ? pieces_span(schedule, index, dim) : maps_can_follow(schedule, index, dim));
}

// The longest runs that have this node, along each dimension. Only a run's last kernel may store to other ranks.
std::vector<LocalSlices> runs_around(const Schedule& schedule, int node) {
  std::vector<LocalSlices> runs;
  const auto stays = [&](int index) { return schedule.feeds_next(index) && !schedule.redistributes(index); };
  for (int dim = 0; dim < count(schedule.input(node).shape); ++dim) {
    if (!can_slice(schedule, node, dim)) continue;
    LocalSlices run{dim, node, node};
    while (stays(run.first - 1) && can_slice(schedule, run.first - 1, dim)) --run.first;
    while (stays(run.last) && can_slice(schedule, run.last + 1, dim)) ++run.last;
    if (run.last > run.first) runs.push_back(run);
  }
  return runs;
}

Schedule sliced(Schedule schedule, const LocalSlices& run, Index slices) {
  const Split split{.dim = run.dim, .parts = slices, .alive = kSlicesAlive};
  schedule.nodes[run.last].split = {run.dim, slices};
  for (int node = run.first; node < run.last; ++node) schedule.nodes[node].split = split;
  if (schedule.input(run.first).effective_order().back() == run.dim) {
    cut_run(schedule, {schedule, run.first}, split);
    return schedule;
  }
  for (int node = run.first; node < run.last; ++node) {
    DistributedArray& slice = schedule.output(node);
    std::stable_partition(slice.order.begin(), slice.order.end(), [&](int dim) { return dim == run.dim; });
    if (slice.order.back() != run.dim) slice.align_rows(kRowAlignment);
  }
  return schedule;
}

// With `is_eager`, operators and factors are sliced even if that saves nothing yet, since another run may need as much
// workspace.
void slice_around(Schedule& schedule, int node, int most, bool is_eager) {
  const Schedule whole = schedule;
  for (const LocalSlices& run : runs_around(whole, node)) {
    // It takes the fewest slices that are no thicker, so that none is much thinner.
    const Index extent = whole.input(run.first).extent_bound(run.dim).most;
    const Index slices = ceil_div(extent, ceil_div(extent, most));
    if (slices == 1) continue;
    Schedule candidate = sliced(whole, run, slices);
    const bool is_due = is_eager && (whole.nodes[node].has_operators() || whole.nodes[node].transforms_factor()) &&
                        !schedule.is_sliced(node);
    if (can_place(candidate) && (is_due || least_memory(candidate) < least_memory(schedule)))
      schedule = std::move(candidate);
  }
}

// Operators have the most fields and the largest arrays, so the runs around them come first.
Schedule in_slices(Schedule schedule, int most, bool is_eager = false) {
  for (bool with_operators : {true, false}) {
    for (int node = 0; node < count(schedule.nodes) && most > 1; ++node) {
      if (schedule.nodes[node].has_operators() == with_operators) slice_around(schedule, node, most, is_eager);
    }
  }
  return schedule;
}

// Thicker slices take no more workspace than the thinnest if the target can hold them, or if none saves any.
int default_slices(const Schedule& schedule) {
  Index bytes = 0;
  for (int node = 0; node < count(schedule.nodes); ++node) {
    if (!schedule.nodes[node].has_operators()) continue;
    for (const LocalSlices& run : runs_around(schedule, node)) {
      for (int inner = run.first; inner < run.last; ++inner)
        bytes = std::max(bytes, schedule.output(inner).most_bytes());
    }
  }
  const auto most = static_cast<int>(std::min<Index>(ceil_div(bytes, kLeastSliceBytes), kMostSlices));
  if (most < kLeastDefaultSlices) return 1;
  const auto workspace_with = [&](int slices) {
    Schedule candidate = in_slices(schedule, slices);
    grow_in_place(candidate);
    return least_memory(std::move(candidate));
  };
  const Index enough = workspace_with(most);
  for (int slices = 1; slices < most; slices += (slices + 3) / 4) {
    if (workspace_with(slices) <= enough) return slices;
  }
  return most;
}

}  // namespace

void choose_slices(const Schedule& schedule, Choices& choices) {
  if (!choices.slices && schedule.has_operators()) choices.slices = default_slices(schedule);
}

void slice_runs(Schedule& schedule, const Choices& choices) {
  const int most = choices.slices.value_or(1);
  if (most < 1 || most > kMostSlices)
    fail<BadRequest>("the choices have {} slices; the limit is 1 to {}", most, kMostSlices);
  if (most == 1) return;
  Schedule all_peaks = in_slices(schedule, most, true);
  schedule = in_slices(std::move(schedule), most);
  if (least_memory(all_peaks) < least_memory(schedule)) schedule = std::move(all_peaks);
}

}  // namespace wefft
