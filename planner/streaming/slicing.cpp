#include "planner/streaming/slicing.hpp"

#include <algorithm>

#include "planner/passes/allocator.hpp"

namespace wefft {
namespace {

Index bytes_of_arrays(const Schedule& slice) {
  const auto room = [](const DistributedArray& array) { return round_up(array.most_bytes(), kArrayAlignment); };
  Index bytes = room(slice.source()) + room(slice.target());
  for (const PortArray& port : slice.ports) bytes += room(port.array);
  return bytes;
}

Index run_in(const DistributedArray& array, const Extents& whole, const Extents& slice) {
  Index run = array.element.bytes();
  for (auto dim = array.order.rbegin(); dim != array.order.rend(); ++dim) {
    if (slice[*dim] < whole[*dim]) return run * slice[*dim] * (array.shape[*dim] / whole[*dim]);
    run *= array.shape[*dim];
  }
  return run;
}

// A slice grows along the fastest dimensions first, so that its copies have long runs.
SlicedRound in_slices_of(const Round& round, Index bytes) {
  const Extents extents = round.extents();
  Index units = 1;
  for (int dim : round.sliced_dims()) units *= extents[dim];
  const Index unit_bytes = std::max(round.from.most_bytes(), round.to.most_bytes()) / units;
  Index room = std::max<Index>(1, bytes / std::max<Index>(unit_bytes, 1));
  Split split;
  for (auto dim = round.sliced_dims().rbegin(); dim != round.sliced_dims().rend(); ++dim) {
    if (split.parts > 1) {
      if (extents[*dim] > 1) split.outer.insert(split.outer.begin(), Split{*dim, extents[*dim]});
    } else {
      split = {*dim, ceil_div(extents[*dim], room)};
      room /= extents[*dim];
    }
  }
  split.alive = split.parts > 1 ? 2 : 1;
  return {round, split};
}

}  // namespace

Box SlicedRound::slice(Index number) const { return split.part({Extents(extents().size()), extents()}, number); }

Index SlicedRound::shortest_run() const {
  const Index uploaded = run_in(from, extents(), slice(0).extent);
  return to.most_bytes() == 0 ? uploaded : std::min(uploaded, run_in(to, extents(), slice(0).extent));
}

SlicedRound plan_slices(const Round& round, Index bytes, Index limit, const Machine& one_gpu, const Choices& choices,
                        const WorkspaceMeter& meter) {
  const Box smallest = in_slices_of(round, 0).slice(0);
  for (Box tried;; bytes = bytes * 3 / 4) {
    SlicedRound sliced = in_slices_of(round, bytes);
    if (std::exchange(tried, sliced.slice(0)) == sliced.slice(0)) continue;
    const auto room = [&] { return sliced.work_bytes + sliced.split.alive * sliced.slice_bytes; };
    for (const Box& box : {tried, sliced.slice(sliced.split.all_parts() - 1)}) {
      if (sliced.plan_of(box) < count(sliced.plans)) continue;
      const Blueprint& plan =
          sliced.plans.emplace_back(make_blueprint(round.problem_of(box.extent), one_gpu, choices, {round.slice_of}));
      sliced.slice_bytes = std::max(sliced.slice_bytes, bytes_of_arrays(plan.schedule(round.direction)));
      // The library may fail on a slice that is far too large.
      const Index work_bytes = room() > limit || !meter ? plan.workspace_bytes() : meter(plan);
      sliced.work_bytes = std::max(sliced.work_bytes, round_up(work_bytes, kArrayAlignment));
    }
    if (room() <= limit || tried == smallest) return sliced;
  }
}

}  // namespace wefft
