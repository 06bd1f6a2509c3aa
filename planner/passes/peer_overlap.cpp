#include "planner/passes/peer_overlap.hpp"

#include <algorithm>

#include "planner/ir/line_layout.hpp"
#include "planner/passes/allocator.hpp"
#include "planner/passes/hoisting.hpp"
#include "planner/passes/overlap.hpp"
#include "planner/passes/rings.hpp"

namespace wefft {
namespace {

// The link idles between launches, and the last slice's reader is not hidden. So slices halve, down to a 16th.
constexpr int kMostTaperedParts = 5;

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
  const Split tapered{.parts = std::min(choices.chunks.value_or(1), kMostTaperedParts), .alive = 2, .tapers = true};
  const auto cut = [&](Schedule& sliced, const SlicedRun& run) {
    add_further_readers(sliced, run.last);
    cut_run(sliced, {sliced, run.first}, tapered);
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
    const Schedule whole = with_copies_fused(naive);
    // A plan that keeps its source mostly needs a block for its other direction anyway. Uneven slices add a little.
    const Index block = whole.largest_block_bytes();
    const Index room = std::max(least_memory(whole), whole.may_overwrite_source ? 0 : block + block / 8);
    if (sliced->nodes.size() <= whole.nodes.size() && least_memory(*sliced) <= room) return sliced;
  }
  return {};
}

bool is_lone_kernel(const Schedule& schedule, int node) {
  return schedule.nodes[node].is_full_sweep() && !schedule.nodes[node].leads_planes() && !schedule.is_second_half(node);
}

// Cuts the kernel before the writer into chunks, if that is local.
void add_head(Schedule& schedule, int writer, int most_chunks) {
  const int before = writer - 1;
  if (!schedule.feeds_next(before) || !is_lone_kernel(schedule, before) || schedule.redistributes(before)) return;
  Split& split = schedule.nodes[writer].split;
  if (schedule.nodes[before].split.parts > 1 || split.shuffle || (split.parts > 1 && split.alive == 0)) return;
  const DistributedArray& between = schedule.input(writer);
  if (between.distribution.partition || !between.capacities.empty()) return;
  const Index memory = least_memory(schedule);
  for (int dim : between.effective_order()) {
    const auto follows = [&](int node) {
      return can_be_cut_along(schedule.nodes[node], dim) && maps_can_follow(schedule, node, dim);
    };
    if ((split.parts > 1 && dim == split.dim) || !follows(before) || !follows(writer)) continue;
    const auto chunks = static_cast<int>(std::min<Index>(most_chunks, between.extent_bound(dim).most));
    schedule.nodes[before].split = {dim, chunks};
    split.head = {dim, chunks};
    if (can_place(schedule) && least_memory(schedule) <= memory) return;
    schedule.nodes[before].split = {};
    split.head = {};
  }
}

}  // namespace

void overlap_readers(Schedule& schedule, Choices& choices) {
  if (choices.chunks.value_or(1) == 1 || choices.ring > 1 || choices.slices > 1) return;
  // Of two transforms behind an exchange, only the first can take its slices. The other can hide before it.
  const auto is_backward_tile = [](const auto& tile) { return tile.first.starts_with("backward"); };
  const bool is_open = !choices.hoist && !choices.factors.contains("backward") &&
                       std::ranges::none_of(choices.tiles, is_backward_tile) && ways_to_slice(schedule).size() == 1;
  const std::optional<Schedule> early = is_open ? hoisted(schedule) : std::nullopt;
  std::optional<Schedule> sliced = early ? with_overlapped_readers(*early, choices) : std::nullopt;
  if (sliced) choices.hoist = true;
  if (!sliced) sliced = with_overlapped_readers(schedule, choices);
  if (sliced) schedule = std::move(*sliced);
}

void overlap_writers(Schedule& schedule, const Gpu& gpu, const Choices& choices) {
  const int chunks = choices.chunks.value_or(1);
  for (int node = 0; node + 1 < count(schedule.nodes) && chunks > 1; ++node) {
    if (!schedule.stores_to_peers(node) || !is_lone_kernel(schedule, node)) continue;
    if (!schedule.reads_slices(node)) add_head(schedule, node, chunks);
    const Split& split = schedule.nodes[node].split;
    if (split.alive < 2 && !split.has_head()) continue;
    // Half of the GPU's places for blocks keep a link full.
    KernelNode& kernel = *schedule.nodes[node].as<KernelNode>();
    const int resident = kernel.tile.radices.empty() ? kResidentCopyBlocks : kernel.tile.resident_blocks;
    kernel.most_blocks = std::max(1, gpu.multiprocessors * resident / 2);
  }
}

}  // namespace wefft
