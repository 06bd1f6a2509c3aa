#include "planner/passes/slices.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/passes/fusion.hpp"
#include "planner/passes/overlap.hpp"
#include "planner/passes/placement.hpp"
#include "wefft/error.hpp"

namespace wefft {
namespace {

// Each slice costs each kernel some microseconds of ramp and tail.
constexpr Index kLeastSliceBytes = Index{64} << 20;
// A kernel that cannot store in place pays for every sector that it fills in part.
constexpr Index kRowAlignment = 128;
// Two slices are under way at once, so fewer would save little.
constexpr int kLeastDefaultSlices = 6;

struct SlicedRun {
  int dim;
  int first;
  int last;
};

bool can_slice(const Schedule& schedule, int index, int dim) {
  if (index < 0 || index == count(schedule.operations)) return false;
  const Operation& operation = schedule.operations[index];
  if (!operation.is_full_sweep() || operation.chunks.parts > 1 || !can_be_cut_along(operation, dim)) return false;
  const DistributedArray& array = schedule.arrays[index];
  const bool is_regular =
      array.capacities.empty() && schedule.arrays[index + 1].capacities.empty() && !array.distribution.partition;
  if (dim != 0 && !is_regular) return false;
  Schedule halved = schedule;
  halved.operations[index].chunks = {dim, 2};
  return can_cut_into_chunks(halved, index);
}

// Only its last kernel may store to other ranks.
SlicedRun run_around(const Schedule& schedule, int index, int dim) {
  SlicedRun run{dim, index, index};
  if (!can_slice(schedule, index, dim)) return run;
  while (can_slice(schedule, run.first - 1, dim) && !schedule.redistributes(run.first - 1)) --run.first;
  while (!schedule.redistributes(run.last) && can_slice(schedule, run.last + 1, dim)) ++run.last;
  return run;
}

Index most_bytes_within(const Schedule& schedule, const SlicedRun& run) {
  Index bytes = 0;
  for (int array = run.first + 1; array <= run.last; ++array)
    bytes = std::max(bytes, schedule.arrays[array].most_bytes());
  return bytes;
}

Schedule sliced(Schedule schedule, const SlicedRun& run, int slices) {
  for (int index = run.first; index <= run.last; ++index) {
    schedule.operations[index].chunks = {run.dim, slices};
    if (index == run.last) break;
    schedule.operations[index].stores_slices = true;
    DistributedArray& slice = schedule.arrays[index + 1];
    std::stable_partition(slice.order.begin(), slice.order.end(), [&](int dim) { return dim == run.dim; });
    if (slice.order.back() != run.dim) slice.align_rows(kRowAlignment);
  }
  return schedule;
}

std::vector<SlicedRun> runs_around(const Schedule& schedule, int index) {
  std::vector<SlicedRun> runs;
  for (int dim = 0;
       find_node<Apply>(schedule.operations[index].body) != nullptr && dim < count(schedule.arrays[index].shape);
       ++dim) {
    if (const SlicedRun run = run_around(schedule, index, dim); run.last > run.first) runs.push_back(run);
  }
  return runs;
}

Schedule in_slices(Schedule schedule, int most) {
  for (int index = 0; index < count(schedule.operations) && most > 1; ++index) {
    const Schedule whole = schedule;
    for (const SlicedRun& run : runs_around(whole, index)) {
      // The fewest that are no thicker, so that none is much thinner.
      const Index extent = whole.arrays[run.first].extent_bound(run.dim).most;
      const auto slices = static_cast<int>(ceil_div(extent, ceil_div(extent, most)));
      if (slices == 1) continue;
      Schedule candidate = sliced(whole, run, slices);
      if (can_place(candidate) && least_workspace(candidate) < least_workspace(schedule))
        schedule = std::move(candidate);
    }
  }
  return schedule;
}

// Thicker slices take no more workspace than the thinnest if the target can hold them, or if none saves any.
int default_slices(const Schedule& schedule) {
  Index bytes = 0;
  for (int index = 0; index < count(schedule.operations); ++index) {
    for (const SlicedRun& run : runs_around(schedule, index)) bytes = std::max(bytes, most_bytes_within(schedule, run));
  }
  const auto most = static_cast<int>(std::min<Index>(ceil_div(bytes, kLeastSliceBytes), kMostSlices));
  if (most < kLeastDefaultSlices) return 1;
  const auto workspace_with = [&](int slices) {
    Schedule candidate = in_slices(schedule, slices);
    grow_in_place(candidate);
    return least_workspace(std::move(candidate));
  };
  const Index enough = workspace_with(most);
  for (int slices = 1; slices < most; slices += (slices + 3) / 4) {
    if (workspace_with(slices) <= enough) return slices;
  }
  return most;
}

}  // namespace

int slice_runs(Schedule& schedule, std::optional<int> wanted) {
  const int most = wanted ? *wanted : default_slices(schedule);
  if (most < 1 || most > kMostSlices)
    fail<BadRequest>("the choices have {} slices; the limit is 1 to {}", most, kMostSlices);
  schedule = in_slices(std::move(schedule), most);
  return most;
}

}  // namespace wefft
