#include "planner/passes/overlap.hpp"

#include <algorithm>
#include <array>

#include "planner/base/fail.hpp"
#include "planner/base/match.hpp"
#include "planner/ir/library_layout.hpp"
#include "planner/passes/allocator.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

// Finer chunks hide little more, and each costs a launch and a round of latency.
constexpr Index kMostDefaultChunks = 8;
constexpr Index kLeastChunkBytes = Index{8} << 20;
constexpr Index kLeastMessageBytes = Index{512} << 10;
// Between two chunks of stores the link idles while each peer is signalled, which takes some microseconds.
constexpr Index kLeastStoredBytes = Index{8} << 20;

bool exchanges_blocks(const Schedule& schedule, int node) {
  return schedule.nodes[node].is_exchange() && schedule.input_kind(node) == ValueKind::temporary;
}

// The default is as many chunks as leave the messages large enough to fill a link.
int default_chunks(const Schedule& schedule, const Machine& machine, const Choices& choices) {
  // Ranks that share a GPU have no link to hide. Kernels that the choices fix may not take parts.
  const bool cuts_stores = machine.gpus.members(0, machine.ranks).size() == 1 && choices.factors.empty() &&
                           choices.tiles.empty() && choices.plane_lead.value_or(0) == 0;
  // Copies between ranks that could store into each other are left whole.
  const bool cuts_messages = !machine.shares_graph() || machine.peers.first_outsider(machine.ranks) < machine.ranks;
  Index chunks = 1;
  for (int node = 0; node < count(schedule.nodes); ++node) {
    const bool stores_blocks = schedule.nodes[node].is_copy() && schedule.stores_to_peers(node);
    if (!(stores_blocks && cuts_stores) && !(exchanges_blocks(schedule, node) && cuts_messages)) continue;
    const Partners partners(schedule.input(node).distribution, schedule.output(node).distribution);
    const Index least_bytes =
        std::max(kLeastChunkBytes, (stores_blocks ? kLeastStoredBytes : kLeastMessageBytes) * partners.size());
    chunks = std::max(chunks, schedule.input(node).most_bytes() / least_bytes);
  }
  return static_cast<int>(std::min(chunks, kMostDefaultChunks));
}

// An exchange's chunks, and the nodes around it that could have the same.
struct Span {
  int exchange = -1;
  Split split = {};
  int first = 0;
  int last = 0;
  /// The number of sweeps that the exchange would hide.
  double gain = 0;
};

Span span_along(const Schedule& schedule, int exchange, int dim, int most_chunks) {
  const DistributedArray& sent = schedule.input(exchange);
  const Distribution& receivers = schedule.output(exchange).distribution;
  const GridSide& from = sent.distribution[dim];
  const GridSide& to = receivers[dim];
  // Both ends must cut a message alike, and rows stay whole.
  if ((from != to && from.parts > 1 && to.parts > 1) || dim == sent.order.back()) return {};
  const GridSide& side = from.parts > 1 ? from : to;
  // Only regular blocks with known extents can be cut by arithmetic.
  if (side.parts > 1 && !share_grid(sent.distribution, receivers)) return {};
  if (!sent.capacities.empty() && dim != 0) return {};
  const Index parts = std::min<Index>(most_chunks, ceil_div(sent.shape[dim], side.parts));

  Span span{exchange, {dim, parts}, exchange, exchange};
  const auto takes = [&](int index) {
    const Node& node = schedule.nodes[index];
    if (node.is_exchange() || !can_be_cut_along(node, dim) || schedule.input(index).distribution[dim] != side)
      return false;
    const bool is_taken = node.split.parts > 1;
    if (is_taken && !node.split.cuts_like(span.split)) return false;
    const int sweeps = node.as<LibraryNode>() != nullptr ? count(node.as<LibraryNode>()->transforms) : 1;
    // Work that another exchange hides already counts less, and a copy may yet be fused.
    span.gain += (is_taken ? 0.5 : 1) * (node.is_copy() ? 0.1 : sweeps) * (1 - 1.0 / static_cast<double>(parts));
    return true;
  };
  while (schedule.feeds_next(span.first - 1) && !schedule.redistributes(span.first - 1) && takes(span.first - 1))
    --span.first;
  while (schedule.feeds_next(span.last) && !schedule.redistributes(span.last) && takes(span.last + 1)) ++span.last;
  return span;
}

void cut(Schedule& schedule, const Span& span) {
  for (int node = span.first; node <= span.last; ++node) schedule.nodes[node].split = span.split;
  DistributedArray& sent = schedule.input(span.exchange);
  DistributedArray& received = schedule.output(span.exchange);
  Order order = sent.order;
  std::stable_partition(order.begin(), order.end(), [&](int dim) { return dim == span.split.dim; });
  sent = sent.packed(received.distribution, order);
  received = received.packed(sent.distribution, order);
  if (schedule.nodes[span.exchange].is_bypassed()) sent.packed_for = received.distribution;
}

// The two sweeps of a plane kernel are cut alike, or not at all.
bool can_cut_launch(const Schedule& schedule, int node) {
  const int first = node - (schedule.is_second_half(node) ? 1 : 0);
  const int last = first + (schedule.nodes[first].leads_planes() ? 1 : 0);
  const Split& split = schedule.nodes[first].split;
  return split.parts > 1 && split.cuts_like(schedule.nodes[last].split) &&
         maps_can_follow(schedule, first, split.dim) && maps_can_follow(schedule, last, split.dim);
}

bool try_overlap(Schedule& schedule, int later) {
  if (!schedule.feeds_next(later - 1) || schedule.is_sliced(later) || schedule.is_sliced(later - 1)) return false;
  Node& node = schedule.nodes[later];
  const Node& previous = schedule.nodes[later - 1];
  if (!node.split.cuts_like(previous.split) || (node.is_exchange() && previous.is_exchange())) return false;
  if (schedule.redistributes(later - 1) || !can_cut_launch(schedule, later - 1) || !can_cut_launch(schedule, later))
    return false;
  node.overlaps_previous = true;
  node.overlaps_previous = can_place(schedule);
  return node.overlaps_previous;
}

}  // namespace

void choose_chunks(Schedule& schedule, const Machine& machine, Choices& choices) {
  if (!choices.chunks) choices.chunks = default_chunks(schedule, machine, choices);
  if (*choices.chunks < 1 || *choices.chunks > kMostChunks)
    fail<BadRequest>("the choices have {} chunks; the limit is 1 to {}", *choices.chunks, kMostChunks);
  // The slices of a ring overlap by themselves.
  while (choices.ring.value_or(1) == 1) {
    Span best;
    for (int node = 0; node < count(schedule.nodes); ++node) {
      if (!exchanges_blocks(schedule, node) || schedule.nodes[node].split.parts > 1) continue;
      for (int dim = 0; dim < count(schedule.input(node).shape); ++dim) {
        const Span span = span_along(schedule, node, dim, *choices.chunks);
        if (span.gain > best.gain) best = span;
      }
    }
    if (best.exchange < 0) return;
    cut(schedule, best);
  }
}

bool can_be_cut_along(const Node& node, int dim) {
  return match(
      node.work,
      [&](const KernelNode& kernel) {
        const auto* apply = find_node<Apply>(kernel.body);
        return !works_along(kernel.body, dim) && (apply == nullptr || !apply->awaits_reduction);
      },
      [&](const LibraryNode& library) { return !contains(library.transforms, dim, &Transform::dim); },
      [](const ExchangeNode&) { return true; },
      [](const OneOf<MovesNode, TransferNode, SliceNode> auto&) { return false; });
}

bool pieces_span(const Schedule& schedule, int node, int dim) {
  const Distribution& blocks = schedule.kernel_distribution(node);
  return std::ranges::all_of(std::array{&schedule.input(node), &schedule.output(node)}, [&](const auto* array) {
    const MapForm form = array->form(blocks);
    return !contains(form.listed_dims, dim) && !contains(form.cuts, dim, &Cut::dim);
  });
}

bool maps_can_follow(const Schedule& schedule, int node, int dim) {
  if (const auto* library = schedule.nodes[node].as<LibraryNode>()) {
    // Only the slowest dimension of a run can be shortened; and a real chunk must be aligned as complex data is.
    const LibraryBatching batching =
        library_batching(schedule.input(node), library->transforms, schedule.output(node)).value();
    const auto leads = [&](const std::vector<int>& dims) { return !dims.empty() && dims.front() == dim; };
    const Transform& last = library->transforms.back();
    return (leads(batching.batch_dims) || leads(batching.loop_dims)) && (!last.is_real || last.length % 2 == 0);
  }
  if (schedule.nodes[node].as<KernelNode>() == nullptr) return true;
  const Sweep sweep = schedule.sweep_form(node);
  return sweep.reach != Reach::loads && sweep.load_form.fastest(-1) != dim && sweep.store_form.fastest(-1) != dim &&
         pieces_span(schedule, node, dim);
}

void overlap_chunks(Schedule& schedule) {
  std::vector<Node>& nodes = schedule.nodes;
  for (int exchange = 0; exchange < count(nodes); ++exchange) {
    if (!nodes[exchange].is_exchange()) continue;
    for (int later = exchange; try_overlap(schedule, later) && !nodes[later - 1].is_exchange();) --later;
    for (int later = exchange + 1; try_overlap(schedule, later) && !nodes[later].is_exchange();) ++later;
  }
  const auto follows = [&](int index) { return index < count(nodes) && nodes[index].overlaps_previous; };
  for (int first = 0; first < count(nodes);) {
    const int end = first + (nodes[first].leads_planes() ? 2 : 1);
    const bool overlaps = follows(first) || follows(end) || schedule.is_sliced(first);
    for (; first < end; ++first) {
      if (!overlaps) nodes[first].split = {};
    }
  }
}

}  // namespace wefft
