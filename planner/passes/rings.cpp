#include "planner/passes/rings.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "planner/base/fail.hpp"
#include "planner/ir/line_layout.hpp"
#include "planner/ir/sliced_run.hpp"
#include "planner/passes/allocator.hpp"
#include "planner/passes/copies.hpp"
#include "planner/passes/hoisting.hpp"
#include "planner/passes/overlap.hpp"
#include "planner/passes/tiling.hpp"

namespace wefft {
namespace {

constexpr Index kCacheLineBytes = 128;
constexpr int kMostSlicesInRing = 4;
constexpr Index kMostRingParts = 128;
// Each chunk of a head is a launch for each of its parts, and leaves the link idle for a moment.
constexpr int kMostHeadChunks = 4;

// The dimension of each exchange's slices, by the node that packs for it.
using RingDims = std::map<int, int>;

int unpacker_of(const Schedule& schedule, int pack) { return pack + (schedule.redistributes(pack) ? 1 : 2); }

bool packs_blocks(const Schedule& schedule, int node) {
  return schedule.nodes[node].is_copy() && schedule.feeds_next(node) &&
         schedule.values[schedule.nodes[node].outputs.front()].kind == ValueKind::temporary &&
         (schedule.redistributes(node) || schedule.nodes[node + 1].is_exchange());
}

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

// Each exchange takes its slowest dimension, or its fastest.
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

Schedule fused(Schedule schedule) {
  fuse_copies(schedule);
  drop_copies(schedule);
  return schedule;
}

void cut_run(Schedule& schedule, const SlicedRun& run, Index most_parts, int alive) {
  const int dim = schedule.nodes[run.first].split.dim;
  const DistributedArray& source = schedule.input(run.first);
  const Index extent = source.extent_bound(dim).most;
  bool cuts_rows = source.effective_order().back() == dim;
  for (int node = run.first; node <= run.last; ++node)
    cuts_rows = cuts_rows || schedule.output(node).effective_order().back() == dim;

  most_parts = std::min(most_parts, kMostRingParts);
  const Index widest = cuts_rows ? std::min(kCacheLineBytes / source.element.bytes(), extent / most_parts) : 1;
  const auto multiple = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(1, widest))));
  // It takes the fewest parts that are no thicker.
  const Index units = ceil_div(extent, multiple);
  const Index parts = ceil_div(units, ceil_div(units, most_parts));
  for (int node = run.first; node <= run.last; ++node) {
    const int slices = node == run.last ? 0 : static_cast<int>(std::min<Index>(alive, parts));
    schedule.nodes[node].split = {.dim = dim, .parts = parts, .alive = slices, .multiple = multiple};
    if (node == run.last || schedule.nodes[node].is_exchange() || schedule.nodes[node + 1].is_exchange()) continue;
    DistributedArray& slice = schedule.output(node);
    slice = slice.dense(slice.distribution, slice.order);
    if (slice.order.back() == dim) {
      slice.row_multiple = multiple;
    } else {
      slice.align_rows(kSectorBytes);
    }
  }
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

// Returns the schedule with its copies fused, or nothing if that cannot run. `cut` sizes each run.
template <class Cut>
std::optional<Schedule> with_rings(Schedule schedule, const RingDims& dims, const Choices& choices, Cut cut) {
  for (const auto& [pack, dim] : dims) {
    // Which kernels join a ring depends only on its dimension.
    const int unpack = unpacker_of(schedule, pack);
    for (int node = pack; node <= unpack; ++node)
      schedule.nodes[node].split = {.dim = dim, .parts = 2, .alive = node < unpack ? 2 : 0};
  }
  schedule = fused(std::move(schedule));
  for (int node = 0; node < count(schedule.nodes); ++node) {
    const SlicedRun run(schedule, node);
    if (run.has_exchange()) cut(schedule, run);
    node = run.last;
  }
  spill_between_rings(schedule);
  return can_place(schedule) && allows_factors(schedule, choices) ? std::optional(std::move(schedule)) : std::nullopt;
}

// The rings of a run together take about one part in `share` of a block.
void cut_to_share(Schedule& schedule, const SlicedRun& run, int share, int least_alive) {
  const int rings = run.last - run.first;
  for (int alive = least_alive; alive <= kMostSlicesInRing; ++alive) {
    cut_run(schedule, run, Index{share} * alive * rings, alive);
    if (run.returns_to_source()) return;
  }
  cut_run(schedule, run, Index{share} * least_alive * rings, least_alive);
}

void save_workspace(Schedule& schedule, const Choices& choices) {
  const auto cut = [&](Schedule& sliced, const SlicedRun& run) {
    cut_to_share(sliced, run, choices.ring.value_or(1), choices.chunks > 1 ? 2 : 1);
  };
  const auto cost_of = [](const Schedule& one) { return std::pair(least_memory(one), one.nodes.size()); };
  const Schedule naive = schedule;
  auto least = cost_of(fused(naive));
  RingDims best;
  const auto consider = [&](const RingDims& dims) {
    std::optional<Schedule> sliced = with_rings(naive, dims, choices, cut);
    if (!sliced || cost_of(*sliced) > least || (best.empty() && cost_of(*sliced) == least)) return;
    least = cost_of(schedule = std::move(*sliced));
    best = dims;
  };
  std::ranges::for_each(ways_to_slice(naive), consider);
  // Buffers serve all exchanges, so it takes several rings to save one. Those that are not needed for that go again.
  for (const auto& ring : RingDims(best)) {
    RingDims fewer = best;
    fewer.erase(ring.first);
    if (!fewer.empty()) consider(fewer);
  }
}

// Lets the local kernels behind a run's last node take its slices too, as those of a batch can.
void add_further_readers(Schedule& schedule, int last) {
  const int dim = schedule.nodes[last].split.dim;
  for (; schedule.feeds_next(last) && !schedule.redistributes(last); ++last) {
    Node& next = schedule.nodes[last + 1];
    if (!next.is_full_sweep() || next.split.parts > 1 || schedule.redistributes(last + 1) ||
        !can_be_cut_along(next, dim) || !pieces_span(schedule, last + 1, dim))
      return;
    next.split = schedule.nodes[last].split;
    schedule.nodes[last].split.alive = schedule.nodes[last - 1].split.alive;
  }
}

// Returns the schedule in which the readers of stores into peers take them slice by slice, if that costs nothing.
std::optional<Schedule> with_overlapped_readers(const Schedule& naive, const Choices& choices) {
  const int chunks = choices.chunks.value_or(1);
  // The ring has room for a head, and for the parts that travel while the reader works that off.
  const auto cut = [&](Schedule& sliced, const SlicedRun& run) {
    add_further_readers(sliced, run.last);
    cut_run(sliced, {sliced, run.first}, chunks, chunks / 2 + 1);
  };
  // A reader that waits for a link itself would gain nothing.
  const auto gains_nothing = [&](const RingDims::value_type& ring) {
    if (!naive.redistributes(ring.first)) return true;
    int reader = ring.first + 1;
    while (naive.feeds_next(reader) && naive.nodes[reader].is_copy() && !packs_blocks(naive, reader)) ++reader;
    return naive.nodes[reader].is_copy() || (naive.feeds_next(reader) && packs_blocks(naive, reader + 1));
  };
  for (RingDims dims : ways_to_slice(naive)) {
    std::erase_if(dims, gains_nothing);
    std::optional<Schedule> sliced = dims.empty() ? std::nullopt : with_rings(naive, dims, choices, cut);
    if (!sliced) continue;
    const Schedule whole = fused(naive);
    // A plan that keeps its source mostly needs a block for its other direction anyway. Uneven slices add a little.
    const Index block = whole.largest_block_bytes();
    const Index room = std::max(least_memory(whole), whole.may_overwrite_source ? 0 : block + block / 16);
    if (sliced->nodes.size() <= whole.nodes.size() && least_memory(*sliced) <= room) return sliced;
  }
  return {};
}

// Of two transforms behind an exchange, only the first can take its slices. The other can hide before it.
void overlap_readers(Schedule& schedule, Choices& choices) {
  const auto is_backward_tile = [](const auto& tile) { return tile.first.starts_with("backward"); };
  const bool is_open = !choices.hoist && !choices.factors.contains("backward") &&
                       std::ranges::none_of(choices.tiles, is_backward_tile) && ways_to_slice(schedule).size() == 1;
  const std::optional<Schedule> early = is_open ? hoisted(schedule) : std::nullopt;
  std::optional<Schedule> sliced = early ? with_overlapped_readers(*early, choices) : std::nullopt;
  if (sliced) choices.hoist = true;
  if (!sliced) sliced = with_overlapped_readers(schedule, choices);
  if (sliced) schedule = std::move(*sliced);
}

bool is_lone_kernel(const Schedule& schedule, int node) {
  return schedule.nodes[node].is_full_sweep() && !schedule.nodes[node].leads_planes() && !schedule.is_second_half(node);
}

// Cuts the kernel before the writer into chunks, if that is local.
void add_head(Schedule& schedule, int writer, int most_chunks) {
  const int before = writer - 1;
  if (!schedule.feeds_next(before) || !is_lone_kernel(schedule, before) || schedule.redistributes(before)) return;
  Split& split = schedule.nodes[writer].split;
  if (schedule.nodes[before].split.parts > 1 || (split.parts > 1 && split.alive == 0)) return;
  const DistributedArray& between = schedule.input(writer);
  if (between.distribution.partition || !between.capacities.empty()) return;
  for (int dim : between.effective_order()) {
    const auto follows = [&](int node) {
      return can_be_cut_along(schedule.nodes[node], dim) && maps_can_follow(schedule, node, dim);
    };
    if ((split.parts > 1 && dim == split.dim) || !follows(before) || !follows(writer)) continue;
    const auto chunks = static_cast<int>(std::min<Index>(most_chunks, between.extent_bound(dim).most));
    schedule.nodes[before].split = {dim, chunks};
    split.head = {std::max(1, split.alive - 1), dim, chunks};
    if (can_place(schedule)) return;
    schedule.nodes[before].split = {};
    split.head = {};
  }
}

}  // namespace

void choose_rings(Schedule& schedule, Choices& choices) {
  const int share = choices.ring.value_or(1);
  const int chunks = choices.chunks.value_or(1);
  if (share < 1 || share > kMostRingShare)
    fail<BadRequest>("the choices have a ring of {}; the limit is 1 to {}", share, kMostRingShare);
  if (share > 1) {
    save_workspace(schedule, choices);
  } else if (chunks > 1 && choices.slices.value_or(1) == 1) {
    overlap_readers(schedule, choices);
  }
}

void overlap_peer_stores(Schedule& schedule, const Gpu& gpu, const Choices& choices) {
  const int chunks = choices.chunks.value_or(1);
  for (int node = 0; node + 1 < count(schedule.nodes) && chunks > 1; ++node) {
    if (!schedule.stores_to_peers(node) || !is_lone_kernel(schedule, node)) continue;
    if (!schedule.reads_slices(node)) add_head(schedule, node, std::min(chunks, kMostHeadChunks));
    const Split& split = schedule.nodes[node].split;
    if (split.alive < 2 && split.head.parts == 0) continue;
    // Half of the GPU's places for blocks keep a link full.
    KernelNode& kernel = *schedule.nodes[node].as<KernelNode>();
    const int resident = kernel.tile.radices.empty() ? kResidentCopyBlocks : kernel.tile.resident_blocks;
    kernel.most_blocks = std::max(1, gpu.multiprocessors * resident / 2);
  }
}

}  // namespace wefft
