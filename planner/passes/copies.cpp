#include "planner/passes/copies.hpp"

#include <algorithm>

#include "planner/ir/library_layout.hpp"
#include "planner/passes/allocator.hpp"
#include "planner/passes/overlap.hpp"

namespace wefft {
namespace {

// A copy into or out of a ring can leave its work only to the kernel on its other side, which then takes the parts.
bool can_take_parts(const Schedule& schedule, int copy, int neighbour) {
  const int first = std::min(copy, neighbour);
  const Split& ring = schedule.nodes[schedule.is_sliced(first) ? first : first + 1].split;
  const auto can_take = [&](int index) {
    const Node& node = schedule.nodes[index];
    // A shuffle's slices do not have their points' indices.
    if (ring.shuffle && node.as<KernelNode>() != nullptr && needs_indices(node.as<KernelNode>()->body)) return false;
    return node.is_full_sweep() && can_be_cut_along(node, ring.dim) &&
           (schedule.is_sliced(index) ? node.split.dim == ring.dim && node.split.shuffle == ring.shuffle
                                      : node.split.parts == 1);
  };
  return schedule.nodes[first].split.alive == 0 && can_take(copy) && can_take(neighbour);
}

// Removes the copy, so that its neighbour reaches the copy's other array itself.
bool try_absorb(Schedule& schedule, int copy, int neighbour) {
  const DistributedArray& lost = neighbour < copy ? schedule.input(copy) : schedule.output(copy);
  if (lost.element.wire != Wire::full || lost.shuffle) return false;
  const bool is_sliced = schedule.is_sliced(copy) || schedule.is_sliced(neighbour);
  if (is_sliced && !can_take_parts(schedule, copy, neighbour)) return false;
  const int first = std::min(copy, neighbour);
  Schedule shorter = schedule;
  shorter.fuse(first, first + 1, neighbour);
  if (is_sliced) {
    const Split& split = shorter.nodes[first].split =
        schedule.nodes[first + (schedule.is_sliced(first + 1) ? 1 : 0)].split;
    if (!pieces_span(shorter, first, split.dim)) return false;
  }
  if (!can_place(shorter)) return false;
  schedule = std::move(shorter);
  return true;
}

// Tries both neighbours of every copy, until nothing changes.
template <class CanAbsorb>
void absorb_copies(Schedule& schedule, CanAbsorb can_absorb) {
  for (int copy = 0; copy < count(schedule.nodes); ++copy) {
    const auto absorbs = [&](int neighbour) {
      return schedule.feeds_next(std::min(copy, neighbour)) && can_absorb(copy, neighbour) &&
             try_absorb(schedule, copy, neighbour);
    };
    if (schedule.nodes[copy].is_copy() && (absorbs(copy - 1) || absorbs(copy + 1))) copy = -1;
  }
}

}  // namespace

void fuse_copies(Schedule& schedule) {
  absorb_copies(schedule, [&](int copy, int neighbour) {
    if (!schedule.nodes[neighbour].is_full_sweep()) return false;
    // A redistribution joins the kernel before it. Only `pull_ragged_rows` gives one to the kernel after.
    if (neighbour > copy) return !schedule.stores_to_peers(copy);
    // Real numbers become complex after they have travelled, and a rank packs its own messages.
    const bool widens = !schedule.input(copy).element.is_complex && schedule.output(copy).element.is_complex;
    return !schedule.redistributes(neighbour) || (!widens && !schedule.output(copy).is_packed());
  });
}

void drop_copies(Schedule& schedule) {
  absorb_copies(schedule, [&](int copy, int neighbour) {
    if (const auto* library = schedule.nodes[neighbour].as<LibraryNode>()) {
      const int first = std::min(copy, neighbour);
      return library_batching(schedule.input(first), library->transforms, schedule.output(first + 1)).has_value();
    }
    const DistributedArray& kept = neighbour < copy ? schedule.output(copy) : schedule.input(copy);
    return kept.is_dense() && same_addresses(schedule.input(copy), schedule.output(copy));
  });
}

void drop_local_moves(Schedule& schedule) {
  for (int pack = 0; pack < count(schedule.nodes); ++pack) {
    const auto* moves = schedule.nodes[pack].as<MovesNode>();
    if (moves == nullptr || !moves->packs || schedule.nodes[pack + 1].is_exchange()) continue;
    if (!moves->has_peers || moves->fills_peers()) schedule.fuse(pack, pack + 1, moves->fills ? pack : pack + 1);
  }
}

}  // namespace wefft
