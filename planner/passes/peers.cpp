#include "planner/passes/peers.hpp"

#include "planner/ir/line_layout.hpp"
#include "planner/passes/allocator.hpp"
#include "planner/passes/overlap.hpp"

namespace wefft {
namespace {

// The packing kernel then has a piece for each message, even where those are runs of a plain array.
void bypass(Schedule& schedule, int exchange) {
  schedule.nodes[exchange].as<ExchangeNode>()->bypassed = true;
  if (schedule.input_kind(exchange) != ValueKind::messages)
    schedule.input(exchange).packed_for = schedule.output(exchange).distribution;
}

// Whether the points of a strided line are in different places of their sectors, so that no tile is aligned.
bool stores_ragged_lines(const Schedule& schedule, int node) {
  const Transform* transform = schedule.nodes[node].generated_transform();
  if (transform == nullptr) return false;
  const MapForm stored = schedule.sweep_form(node).store_form;
  return !stored.order.empty() && transform->dim != stored.order.back() &&
         stored.strides[transform->dim].divisor * stored.element.bytes() % kSectorBytes != 0;
}

bool moves_data(const Schedule& schedule, int node) {
  return schedule.redistributes(node) || schedule.nodes[node].is_exchange();
}

}  // namespace

void store_to_peers(Schedule& schedule) {
  for (int index = 0; index < count(schedule.nodes); ++index) {
    const auto* exchange = schedule.nodes[index].as<ExchangeNode>();
    if (exchange == nullptr) continue;
    if (exchange->pairs.apart) {
      if (exchange->pairs.has_peers) bypass(schedule, index);
      continue;
    }
    if (schedule.input_kind(index) != ValueKind::messages) {
      // The data arrives in the layout that unpacking would give it. Only its format may leave work for that.
      const Element element = schedule.output(index).element;
      schedule.output(index) = schedule.output(index + 1);
      schedule.output(index).element = element;
    }
    schedule.fuse(index - 1, index, index - 1);
  }
}

void pull_ragged_rows(Schedule& schedule) {
  if (!schedule.links.peer_loads) return;
  // Only the last redistribution pulls, and not straight after another, so that steps wait only for their own peers.
  const int last = schedule.producer(schedule.result);
  int node = last;
  while (!moves_data(schedule, node) && schedule.feeds_next(node - 1)) --node;
  if (schedule.nodes[node].as<KernelNode>() == nullptr || !schedule.redistributes(node)) return;
  if (schedule.is_sliced(node) || (node < last && schedule.is_sliced(node + 1))) return;
  const MapForm stored = schedule.sweep_form(node).store_form;
  if (stored.order.empty() || !schedule.output(node).capacities.empty()) return;
  const bool ragged_pieces =
      schedule.input(node).distribution[stored.order.back()].parts > 1 && has_ragged_pieces(stored);
  // Whole rows are pulled only into the result, since that takes no more workspace.
  const bool ragged_lines = stores_ragged_lines(schedule, node) && node + 1 == last;
  if (!ragged_pieces && !ragged_lines) return;

  Schedule pulling = schedule;
  if (!schedule.nodes[node].is_copy()) {
    // The transform keeps its result, and the next kernel fetches it.
    if (node == last || !schedule.nodes[node + 1].is_full_sweep()) return;
    const DistributedArray& before = schedule.input(node);
    pulling.output(node) = schedule.output(node).dense(before.distribution, before.order);
    ++node;
  }
  // Operators stay with their arrays.
  if (schedule.nodes[node].in_body<Apply>() != nullptr) return;
  pulling.nodes[node].as<KernelNode>()->pulls = true;
  if ((node == 0 || !moves_data(pulling, node - 1)) && can_place(pulling)) schedule = std::move(pulling);
}

void align_rows_in_peers(Schedule& schedule) {
  for (int node = 0; node < count(schedule.nodes) && schedule.has_operators(); ++node) {
    if (!schedule.feeds_next(node) || !schedule.stores_to_peers(node) || !schedule.nodes[node + 1].is_full_sweep())
      continue;
    if (schedule.output(node).is_packed() || schedule.nodes[node].split.alive > 0 ||
        !stores_ragged_lines(schedule, node))
      continue;
    Schedule aligned = schedule;
    DistributedArray& array = aligned.output(node);
    const Distribution& writers = schedule.input(node).distribution;
    // Where several ranks fill a row, padding would leave their pieces out of line. So each gets a block of its own.
    if (const int row = array.order.back(); writers[row].parts <= array.distribution[row].parts) {
      array.align_rows(kSectorBytes);
    } else if (schedule.nodes[node + 1].has_operators() && array.is_dense() && array.capacities.empty()) {
      array = array.packed(writers, array.order);
    }
    // Padding may cost a little workspace, but not the array's place in one of the caller's arrays.
    if (can_place(aligned) && 8 * least_memory(aligned) <= 9 * least_memory(schedule)) schedule = std::move(aligned);
  }
}

void bypass_own_messages(Schedule& schedule) {
  for (int pack = 0; pack < count(schedule.nodes); ++pack) {
    if (!schedule.feeds_next(pack) || !schedule.nodes[pack + 1].is_exchange() || schedule.bypasses(pack)) continue;
    if (!schedule.nodes[pack].is_full_sweep() || schedule.redistributes(pack)) continue;
    Schedule direct = schedule;
    bypass(direct, pack + 1);
    const Split& split = direct.nodes[pack].split;
    if (split.parts > 1 && split.alive == 0 && !maps_can_follow(direct, pack, split.dim)) continue;
    if (can_place(direct) && least_memory(direct) <= least_memory(schedule)) schedule = std::move(direct);
  }
}

}  // namespace wefft
