#include "planner/passes/rings.hpp"

#include <algorithm>
#include <bit>

#include "planner/base/fail.hpp"
#include "planner/ir/line_layout.hpp"
#include "planner/passes/allocator.hpp"
#include "planner/passes/copies.hpp"
#include "planner/passes/tiling.hpp"

namespace wefft {
namespace {

constexpr Index kCacheLineBytes = 128;
constexpr int kMostSlicesInRing = 4;
constexpr Index kMostRingParts = 128;

int unpacker_of(const Schedule& schedule, int pack) { return pack + (schedule.redistributes(pack) ? 1 : 2); }

// Lists the dimensions that the exchange leaves as they are, the slowest first.
std::vector<int> untouched_dims(const Schedule& schedule, int pack) {
  const DistributedArray& from = schedule.input(pack);
  const DistributedArray& to = schedule.output(unpacker_of(schedule, pack));
  std::vector<int> dims = from.effective_order();
  std::erase_if(dims, [&](int dim) {
    const GridSide& side = from.distribution[dim];
    return side != to.distribution[dim] || (side.parts > 1 && !share_grid(from.distribution, to.distribution)) ||
           (dim != 0 && !from.capacities.empty()) || from.missing || to.missing;
  });
  return dims;
}

// Gives a shuffle to the arrays at a run's ends in which its dimension is whole.
void shuffle_ends(Schedule& schedule, int first, int last, const Shuffle& shuffle) {
  for (DistributedArray* array : {&schedule.input(first), &schedule.output(last)}) {
    if (array->distribution[shuffle.dim].parts == 1) array->shuffle = shuffle;
  }
}

// An exchange can be sliced along a dimension that it gathers or scatters, if the kernel that transforms along that
// takes the planes in the order of the slices.
std::optional<Shuffle> shuffle_along(const Schedule& schedule, int pack, int dim) {
  const int unpack = unpacker_of(schedule, pack);
  const DistributedArray& from = schedule.input(pack);
  const DistributedArray& to = schedule.output(unpack);
  const auto [fewer, blocks] = std::minmax({from.distribution[dim].parts, to.distribution[dim].parts});
  if (fewer > 1 || blocks == 1 || from.shape[dim] < 2 * blocks || !share_grid(from.distribution, to.distribution))
    return {};
  for (const DistributedArray* array : {&from, &to}) {
    if (!array->capacities.empty() || array->missing || array->effective_order().back() == dim) return {};
  }
  const bool gathers = to.distribution[dim].parts == 1;
  if (!schedule.feeds_next(gathers ? unpack : pack - 1)) return {};
  const Transform* transform = schedule.nodes[gathers ? unpack + 1 : pack - 1].generated_transform();
  if (transform == nullptr || transform->dim != dim) return {};
  return Shuffle{dim, from.shape[dim], blocks, ceil_div(from.shape[dim], 2 * blocks)};
}

// Each exchange that can takes a shuffle along its slowest axis.
RingDims shuffled_way(const Schedule& schedule) {
  RingDims dims;
  for (int node = 0; node < count(schedule.nodes); ++node) {
    if (!packs_blocks(schedule, node)) continue;
    const Order order = schedule.input(node).order;
    const int slowest = order[order.front() == 0 ? 1 : 0];
    if (shuffle_along(schedule, node, slowest)) dims[node] = slowest;
  }
  return dims;
}

// Between two rings, an uneven block may be a little larger than the caller's array in which it should wait.
void spill_between_rings(Schedule& schedule) {
  const DistributedArray& target = schedule.target();
  for (int node = 1; node < count(schedule.nodes) && !target.has_gaps() && !schedule.source().has_gaps(); ++node) {
    DistributedArray& array = schedule.input(node);
    const Order order = array.effective_order();
    if (schedule.reads_slices(node) || !schedule.is_sliced(node) || !schedule.is_sliced(node - 1)) continue;
    if (array.is_packed() || schedule.redistributes(node - 1) || order.size() < 2 || !array.capacities.empty())
      continue;
    Index planes = 0;
    for (int rank : representative_ranks({&array, &schedule.source(), &target})) {
      const Index excess = array.bytes(rank) - schedule.target_bytes(rank);
      if (excess > 0)
        planes = std::max(planes, ceil_div(excess, array.bytes(rank) / array.box(rank).extent[order.front()]));
    }
    if (planes > 0 && 2 * planes <= array.extent_bound(order.front()).most) array.spill = {order.front(), planes};
  }
}

// Whether the axes that the choices give one kernel still take the same parts.
bool allows_factors(const Schedule& schedule, const Choices& choices) {
  for (int node = 0; node + 1 < count(schedule.nodes); ++node) {
    const auto* first = schedule.nodes[node].in_body<Transform>();
    const auto* second = schedule.nodes[node + 1].in_body<Transform>();
    if (first == nullptr || second == nullptr || schedule.nodes[node].split.alive > 0) continue;
    const auto given = choices.factors.find(direction_key(*first));
    if (given == choices.factors.end() || !(schedule.is_sliced(node) || schedule.is_sliced(node + 1))) continue;
    const auto has_both = [&](const std::vector<AxisFactor>& kernel) {
      return contains(kernel, first->dim - 1, &AxisFactor::axis) &&
             contains(kernel, second->dim - 1, &AxisFactor::axis);
    };
    if (std::ranges::any_of(given->second, has_both)) return false;
  }
  return true;
}

// The rings of a run together take about one part in `share` of a block.
void cut_to_share(Schedule& schedule, const SlicedRun& run, int share, int least_alive) {
  const int rings = run.last - run.first;
  for (int alive = least_alive; alive <= kMostSlicesInRing; ++alive) {
    cut_run(schedule, run, {.parts = Index{share} * alive * rings, .alive = alive});
    if (run.returns_to_source()) return;
  }
  cut_run(schedule, run, {.parts = Index{share} * least_alive * rings, .alive = least_alive});
}

Schedule with_leanest_rings(const Schedule& naive, const Choices& choices, int share, const CutRun& cut) {
  const auto cost_of = [](const Schedule& one) { return std::pair(least_memory(one), one.nodes.size()); };
  Schedule leanest = naive;
  auto least = cost_of(with_copies_fused(naive));
  RingDims best;
  const auto consider = [&](const RingDims& dims) {
    std::optional<Schedule> sliced = with_rings(naive, dims, choices, cut);
    if (!sliced || cost_of(*sliced) > least || (best.empty() && cost_of(*sliced) == least)) return;
    least = cost_of(leanest = std::move(*sliced));
    best = dims;
  };
  std::ranges::for_each(ways_to_slice(naive), consider);
  // A shuffle takes a sweep more, so it serves only where the other dimensions are too short to save as much.
  if (const RingDims dims = shuffled_way(naive);
      !dims.empty() && least.first > naive.largest_block_bytes() * 3 / (2 * share))
    consider(dims);
  // Buffers serve all exchanges, so it takes several rings to save one. Those that are not needed for that go again.
  for (const auto& ring : RingDims(best)) {
    RingDims fewer = best;
    fewer.erase(ring.first);
    if (!fewer.empty()) consider(fewer);
  }
  return leanest;
}

}  // namespace

bool packs_blocks(const Schedule& schedule, int node) {
  return schedule.nodes[node].is_copy() && schedule.feeds_next(node) &&
         schedule.values[schedule.nodes[node].outputs.front()].kind == ValueKind::temporary &&
         (schedule.redistributes(node) || schedule.nodes[node + 1].is_exchange());
}

std::vector<RingDims> ways_to_slice(const Schedule& schedule) {
  std::vector<RingDims> ways(2);
  for (int node = 0; node < count(schedule.nodes); ++node) {
    const std::vector<int> dims = packs_blocks(schedule, node) ? untouched_dims(schedule, node) : std::vector<int>{};
    if (dims.empty()) continue;
    ways[0][node] = dims.front();
    ways[1][node] = dims.back();
  }
  if (ways[0] == ways[1]) ways.pop_back();
  if (ways[0].empty()) ways.clear();
  return ways;
}

Schedule with_copies_fused(Schedule schedule) {
  fuse_copies(schedule);
  drop_copies(schedule);
  return schedule;
}

void cut_run(Schedule& schedule, const SlicedRun& run, Split wanted) {
  const int dim = schedule.nodes[run.first].split.dim;
  const DistributedArray& source = schedule.input(run.first);
  const Index extent = source.extent_bound(dim).most;
  bool cuts_rows = source.effective_order().back() == dim;
  for (int node = run.first; node <= run.last; ++node)
    cuts_rows = cuts_rows || schedule.output(node).effective_order().back() == dim;

  wanted.dim = dim;
  wanted.parts = std::min(wanted.parts, kMostRingParts);
  const Index thinnest = wanted.tapers ? extent >> (wanted.parts - 1) : extent / wanted.parts;
  const Index widest = cuts_rows ? std::min(kCacheLineBytes / source.element.bytes(), thinnest) : 1;
  wanted.multiple = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(1, widest))));
  // It takes the fewest parts that are no thicker.
  const Index units = ceil_div(extent, wanted.multiple);
  wanted.parts = wanted.tapers ? std::min<Index>(wanted.parts, std::bit_width(static_cast<std::uint64_t>(units)))
                               : ceil_div(units, ceil_div(units, wanted.parts));
  if ((wanted.shuffle = schedule.nodes[run.first].split.shuffle)) {
    wanted.shuffle->thickness = ceil_div(wanted.shuffle->length, wanted.shuffle->blocks * wanted.parts);
    wanted.parts = wanted.shuffle->parts();
    shuffle_ends(schedule, run.first, run.last, *wanted.shuffle);
  }
  wanted.alive = static_cast<int>(std::min<Index>(wanted.alive, wanted.parts));
  for (int node = run.first; node <= run.last; ++node) {
    schedule.nodes[node].split = wanted;
    if (node == run.last) schedule.nodes[node].split.alive = 0;
    if (node == run.last || schedule.nodes[node].is_exchange() || schedule.nodes[node + 1].is_exchange()) continue;
    DistributedArray& slice = schedule.output(node);
    slice = slice.dense(slice.distribution, slice.order);
    if (slice.order.back() == dim) {
      slice.row_multiple = wanted.multiple;
    } else {
      slice.align_rows(kSectorBytes);
    }
  }
}

std::optional<Schedule> with_rings(Schedule schedule, const RingDims& dims, const Choices& choices, const CutRun& cut) {
  for (const auto& [pack, dim] : dims) {
    // Which kernels join a ring depends only on its dimension.
    const int unpack = unpacker_of(schedule, pack);
    const std::optional<Shuffle> shuffle = shuffle_along(schedule, pack, dim);
    if (shuffle) shuffle_ends(schedule, pack, unpack, *shuffle);
    for (int node = pack; node <= unpack; ++node)
      schedule.nodes[node].split = {.dim = dim, .parts = 2, .alive = node < unpack ? 2 : 0, .shuffle = shuffle};
  }
  schedule = with_copies_fused(std::move(schedule));
  for (int node = 0; node < count(schedule.nodes); ++node) {
    const SlicedRun run(schedule, node);
    if (run.has_exchange()) cut(schedule, run);
    node = run.last;
  }
  spill_between_rings(schedule);
  return can_place(schedule) && allows_factors(schedule, choices) ? std::optional(std::move(schedule)) : std::nullopt;
}

void choose_rings(Schedule& schedule, const Choices& choices) {
  const int share = choices.ring.value_or(1);
  if (share < 1 || share > kMostRingShare)
    fail<BadRequest>("the choices have a ring of {}; the limit is 1 to {}", share, kMostRingShare);
  if (share == 1) return;
  const auto cut = [&](Schedule& sliced, const SlicedRun& run) {
    cut_to_share(sliced, run, share, choices.chunks > 1 ? 2 : 1);
  };
  // The search passes through other rings than it ends with. So the choices' factors hinder it only if they must.
  Schedule sliced = with_leanest_rings(schedule, {}, share, cut);
  schedule = allows_factors(sliced, choices) ? std::move(sliced) : with_leanest_rings(schedule, choices, share, cut);
}

}  // namespace wefft
