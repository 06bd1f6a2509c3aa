#include "planner/passes/passes.hpp"

#include <algorithm>

#include "planner/ir/library_layout.hpp"
#include "planner/ir/line_layout.hpp"
#include "planner/passes/overlap.hpp"
#include "planner/passes/placement.hpp"

namespace wefft {
namespace {

enum class Side { earlier, later };

// Removes the copy at `index`, so that its neighbour on that side reaches the copy's other array itself.
bool try_absorb(Schedule& schedule, int index, Side neighbour) {
  const int lost = index + (neighbour == Side::earlier ? 0 : 1);
  if (schedule.arrays[lost].element.wire != Wire::full) return false;
  Schedule shorter = schedule;
  shorter.operations.erase(shorter.operations.begin() + index);
  shorter.arrays.erase(shorter.arrays.begin() + lost);
  if (!can_place(shorter)) return false;
  schedule = std::move(shorter);
  return true;
}

// Tries both neighbours of every copy, until nothing changes.
template <class CanAbsorb>
void absorb_copies(Schedule& schedule, CanAbsorb can_absorb) {
  for (int index = 0; index < count(schedule.operations); ++index) {
    if (!schedule.operations[index].is_copy()) continue;
    const bool absorbed = (index > 0 && can_absorb(index, index - 1) && try_absorb(schedule, index, Side::earlier)) ||
                          (index + 1 < count(schedule.operations) && can_absorb(index, index + 1) &&
                           try_absorb(schedule, index, Side::later));
    if (absorbed) index = -1;
  }
}

// Its kernel then has a piece for each message, even where those are runs of a plain array.
void bypass(Schedule& schedule, int exchange) {
  schedule.operations[exchange].bypassed = true;
  schedule.arrays[exchange].packed_for = schedule.arrays[exchange + 1].distribution;
}

// Whether the points of a strided line are in different places of their sectors, so that no tile is aligned.
bool stores_ragged_lines(const Schedule& schedule, int index) {
  const MapForm stored = schedule.sweep_form(index).store_form;
  const Transform* transform = first_transform_of(schedule.operations[index].body);
  return transform != nullptr && !stored.order.empty() && transform->dim != stored.order.back() &&
         stored.strides[transform->dim].divisor * stored.element.bytes() % kSectorBytes != 0;
}

// Adds a copy for the scaling. It comes first if the values shrink and that takes no more workspace, and else last.
int add_scaling_copy(Schedule& schedule, double factor) {
  const Schedule unscaled = schedule;
  schedule.arrays.push_back(schedule.arrays.back());
  schedule.operations.emplace_back();
  const int last = count(schedule.operations) - 1;
  if (factor > 1 || last == 0) return last;
  // With padded rows, real numbers can wait in the target and be transformed there.
  DistributedArray padded = unscaled.arrays.front();
  if (!padded.element.is_complex) {
    padded.row_slack = 1;
    padded.row_multiple = 2;
  }
  const Operation& first = unscaled.operations.front();
  for (const DistributedArray& scaled : {unscaled.arrays.front(), padded}) {
    if (first.kind == OperationKind::library && !library_batching(scaled, first.body, unscaled.arrays[1])) continue;
    Schedule early = unscaled;
    early.arrays.insert(early.arrays.begin() + 1, scaled);
    early.operations.emplace(early.operations.begin());
    if (!can_place(early) || least_workspace(early) > least_workspace(schedule)) continue;
    schedule = std::move(early);
    return 0;
  }
  return last;
}

}  // namespace

void store_to_peers(Schedule& schedule, int ranks) {
  std::vector<DistributedArray>& arrays = schedule.arrays;
  for (int index = 0; index < count(schedule.operations); ++index) {
    if (!schedule.operations[index].is_exchange()) continue;
    const Partners partners(arrays[index].distribution, arrays[index + 1].distribution);
    if (!partners.first_apart(schedule.links.peers, ranks)) {
      // The data arrives in the next stage's layout. Only its format may leave work for the unpacking.
      const Element element = arrays[index].element;
      schedule.operations.erase(schedule.operations.begin() + index);
      arrays.erase(arrays.begin() + index);
      arrays[index] = arrays[index + 1];
      arrays[index].element = element;
    } else if (partners.any_together(schedule.links.peers, ranks)) {
      bypass(schedule, index);
      schedule.operations[index].reaches_peers = true;
    }
  }
}

void fuse_copies(Schedule& schedule) {
  absorb_copies(schedule, [&](int copy, int neighbour) {
    if (!schedule.operations[neighbour].is_full_sweep()) return false;
    // A redistribution joins the kernel before it. Only `pull_ragged_rows` gives one to the kernel after.
    if (neighbour > copy) return !schedule.stores_to_peers(copy);
    // Real numbers become complex after they have travelled.
    if (schedule.redistributes(neighbour) && !schedule.arrays[copy].element.is_complex &&
        schedule.arrays[copy + 1].element.is_complex)
      return false;
    // A rank packs its own messages.
    return !schedule.redistributes(neighbour) || !schedule.arrays[copy + 1].is_packed();
  });
}

void drop_copies(Schedule& schedule) {
  absorb_copies(schedule, [&](int copy, int neighbour) {
    const std::vector<DistributedArray>& arrays = schedule.arrays;
    const Operation& operation = schedule.operations[neighbour];
    if (operation.kind == OperationKind::library) {
      const int first = std::min(copy, neighbour);
      return library_batching(arrays[first], operation.body, arrays[first + 2]).has_value();
    }
    const DistributedArray& kept = arrays[neighbour < copy ? copy + 1 : copy];
    return kept.is_dense() && same_addresses(arrays[copy], arrays[copy + 1]);
  });
}

void align_rows_in_peers(Schedule& schedule) {
  for (int index = 0; index + 1 < count(schedule.operations); ++index) {
    if (!schedule.stores_to_peers(index) || !schedule.operations[index + 1].is_full_sweep()) continue;
    if (schedule.arrays[index + 1].is_packed() || !stores_ragged_lines(schedule, index)) continue;
    // The pieces of a row that several ranks fill would then all be out of line.
    const int row = schedule.arrays[index + 1].order.back();
    if (schedule.arrays[index].distribution[row].parts > schedule.arrays[index + 1].distribution[row].parts) continue;
    Schedule aligned = schedule;
    aligned.arrays[index + 1].align_rows(kSectorBytes);
    // Not where the array would lose its place in the caller's.
    if (can_place(aligned) && 8 * least_workspace(aligned) <= 9 * least_workspace(schedule))
      schedule = std::move(aligned);
  }
}

void pull_ragged_rows(Schedule& schedule) {
  if (!schedule.links.peer_loads) return;
  // Only the last redistribution, and not straight after another, so that steps wait only for their own peers.
  int index = count(schedule.operations) - 1;
  const auto moves_data = [](const Schedule& chain, int operation) {
    return chain.redistributes(operation) || chain.operations[operation].is_exchange();
  };
  while (index >= 0 && !moves_data(schedule, index)) --index;
  if (index < 0 || !schedule.redistributes(index) || !schedule.arrays[index + 1].capacities.empty()) return;
  const MapForm stored = schedule.sweep_form(index).store_form;
  if (stored.order.empty()) return;
  const int row = stored.order.back();
  const bool ragged_pieces = schedule.arrays[index].distribution[row].parts > 1 && has_ragged_pieces(stored);
  // Whole rows are pulled only into the result, since that takes no more workspace.
  const bool ragged_lines = stores_ragged_lines(schedule, index) && index + 2 == count(schedule.operations);
  if (!ragged_pieces && !ragged_lines) return;

  Schedule pulling = schedule;
  if (!schedule.operations[index].is_copy()) {
    // The transform keeps its result, and the next kernel fetches it.
    if (++index == count(schedule.operations) || !schedule.operations[index].is_full_sweep()) return;
    DistributedArray& kept = pulling.arrays[index];
    const DistributedArray& before = pulling.arrays[index - 1];
    kept = kept.dense(before.distribution, before.order);
  }
  // Operators stay with their arrays.
  if (find_node<Apply>(schedule.operations[index].body) != nullptr) return;
  pulling.operations[index].pulls = true;
  if ((index == 0 || !moves_data(pulling, index - 1)) && can_place(pulling)) schedule = std::move(pulling);
}

void place_scale(Schedule& schedule, double factor) {
  if (factor == 1) return;
  // The first that can: scaled early, the values cannot overflow where the result does not.
  auto host = std::find_if(schedule.operations.begin(), schedule.operations.end(),
                           [](const Operation& operation) { return operation.is_full_sweep(); });
  if (host == schedule.operations.end()) {
    const int added = add_scaling_copy(schedule, factor);
    host = schedule.operations.begin() + added;
  }
  if (find_node<Apply>(host->body) != nullptr) {
    std::get<Apply>(host->body.front()).input_scale = factor;
  } else {
    host->body.emplace_back(Scale{factor});
  }
}

void bypass_own_messages(Schedule& schedule) {
  for (int index = 1; index < count(schedule.operations); ++index) {
    if (!schedule.operations[index].is_exchange() || schedule.operations[index].bypassed) continue;
    if (!schedule.operations[index - 1].is_full_sweep() || schedule.redistributes(index - 1)) continue;
    Schedule direct = schedule;
    bypass(direct, index);
    if (!can_cut_into_chunks(direct, index - 1) && direct.operations[index - 1].chunks.parts > 1) continue;
    if (can_place(direct) && least_workspace(direct) <= least_workspace(schedule)) schedule = std::move(direct);
  }
}

}  // namespace wefft
