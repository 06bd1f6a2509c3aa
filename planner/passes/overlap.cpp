#include "planner/passes/overlap.hpp"

#include <algorithm>

#include "planner/ir/library_layout.hpp"
#include "planner/passes/placement.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

// Finer chunks hide little more, and each costs a launch and a round of latency.
constexpr Index kMostDefaultChunks = 8;
constexpr Index kLeastChunkBytes = Index{8} << 20;
constexpr Index kLeastMessageBytes = Index{512} << 10;

// An exchange's chunks, and the operations around it that could have the same.
struct Span {
  int exchange = -1;
  Chunks chunks = {};
  int first = 0;
  int last = 0;
  /// The sweeps that it would hide.
  double gain = 0;
};

Span span_along(const Schedule& schedule, int exchange, int dim, int most_chunks) {
  const DistributedArray& sent = schedule.arrays[exchange];
  const GridSide& from = sent.distribution[dim];
  const GridSide& to = schedule.arrays[exchange + 1].distribution[dim];
  // Both ends must cut a message alike, and rows stay whole.
  if ((from != to && from.parts > 1 && to.parts > 1) || dim == sent.order.back()) return {};
  const GridSide& split = from.parts > 1 ? from : to;
  // Only regular blocks with known extents can be cut by arithmetic.
  const Distribution& receivers = schedule.arrays[exchange + 1].distribution;
  if (split.parts > 1 && !share_grid(sent.distribution, receivers)) return {};
  if (!sent.capacities.empty() && dim != 0) return {};
  const auto parts = static_cast<int>(std::min<Index>(most_chunks, ceil_div(sent.shape[dim], split.parts)));

  Span span{exchange, {dim, parts}, exchange, exchange};
  const auto takes = [&](int index) {
    if (index < 0 || index == count(schedule.operations)) return false;
    const Operation& operation = schedule.operations[index];
    if (operation.is_exchange() || !can_be_cut_along(operation, dim)) return false;
    if (schedule.arrays[index].distribution[dim] != split) return false;
    const bool is_taken = operation.chunks.parts > 1;
    if (is_taken && operation.chunks != span.chunks) return false;
    const int sweeps = operation.kind == OperationKind::library ? count(operation.body) : 1;
    // Work that another exchange hides already counts less, and a copy may yet be fused.
    span.gain += (is_taken ? 0.5 : 1) * (operation.is_copy() ? 0.1 : sweeps) * (1 - 1.0 / parts);
    return true;
  };
  while (!schedule.redistributes(std::max(0, span.first - 1)) && takes(span.first - 1)) --span.first;
  while (!schedule.redistributes(span.last) && takes(span.last + 1)) ++span.last;
  return span;
}

void cut(Schedule& schedule, const Span& span) {
  for (int index = span.first; index <= span.last; ++index) schedule.operations[index].chunks = span.chunks;
  DistributedArray& sent = schedule.arrays[span.exchange];
  DistributedArray& received = schedule.arrays[span.exchange + 1];
  Order order = sent.order;
  std::stable_partition(order.begin(), order.end(), [&](int dim) { return dim == span.chunks.dim; });
  sent = sent.packed(received.distribution, order);
  received = received.packed(sent.distribution, order);
  if (schedule.operations[span.exchange].bypassed) sent.packed_for = received.distribution;
}

// The two sweeps of a plane kernel are cut alike, or not at all.
bool can_cut_launch(const Schedule& schedule, int operation) {
  const int first = operation - (schedule.is_second_half(operation) ? 1 : 0);
  const int last = first + (schedule.operations[first].lead_planes > 0 ? 1 : 0);
  return schedule.operations[first].chunks == schedule.operations[last].chunks &&
         can_cut_into_chunks(schedule, first) && can_cut_into_chunks(schedule, last);
}

bool try_overlap(Schedule& schedule, int later) {
  if (later < 1 || later == count(schedule.operations)) return false;
  Operation& operation = schedule.operations[later];
  const Operation& previous = schedule.operations[later - 1];
  if (schedule.is_sliced(later) || schedule.is_sliced(later - 1)) return false;
  if (operation.chunks != previous.chunks || (operation.is_exchange() && previous.is_exchange())) return false;
  if (schedule.redistributes(later - 1) || !can_cut_launch(schedule, later - 1) || !can_cut_launch(schedule, later)) {
    return false;
  }
  operation.overlaps_previous = true;
  operation.overlaps_previous = can_place(schedule);
  return operation.overlaps_previous;
}

}  // namespace

int default_chunks(const Schedule& schedule) {
  Index chunks = 1;
  for (int index = 0; index < count(schedule.operations); ++index) {
    if (!schedule.operations[index].is_exchange()) continue;
    const Index bytes = schedule.arrays[index].most_bytes();
    const Partners partners(schedule.arrays[index].distribution, schedule.arrays[index + 1].distribution);
    chunks = std::max(chunks, bytes / std::max(kLeastChunkBytes, kLeastMessageBytes * partners.size()));
  }
  return static_cast<int>(std::min(chunks, kMostDefaultChunks));
}

void choose_chunks(Schedule& schedule, int most_chunks) {
  while (true) {
    Span best;
    for (int index = 0; index < count(schedule.operations); ++index) {
      if (!schedule.operations[index].is_exchange() || schedule.operations[index].chunks.parts > 1) continue;
      for (int dim = 0; dim < count(schedule.arrays[index].shape); ++dim) {
        const Span span = span_along(schedule, index, dim, most_chunks);
        if (span.gain > best.gain) best = span;
      }
    }
    if (best.exchange < 0) return;
    cut(schedule, best);
  }
}

// A sum has one order, and so one launch.
bool can_be_cut_along(const Operation& operation, int dim) {
  const auto* apply = find_node<Apply>(operation.body);
  return !works_along(operation.body, dim) && (apply == nullptr || !apply->has_port(is_written));
}

bool can_cut_into_chunks(const Schedule& schedule, int operation) {
  const Operation& own = schedule.operations[operation];
  const int dim = own.chunks.dim;
  if (own.chunks.parts == 1 || own.pulls) return false;
  if (own.is_exchange()) return true;
  if (own.kind == OperationKind::library) {
    // Only the slowest dimension of a run can be shortened; and a real chunk must be aligned as complex data is.
    const LibraryBatching batching =
        library_batching(schedule.arrays[operation], own.body, schedule.arrays[operation + 1]).value();
    const auto leads = [&](const std::vector<int>& dims) { return !dims.empty() && dims.front() == dim; };
    const auto& last = std::get<Transform>(own.body.back());
    return (leads(batching.batch_dims) || leads(batching.loop_dims)) && (!last.is_real || last.length % 2 == 0);
  }
  const Sweep sweep = schedule.sweep_form(operation);
  const auto can_follow = [&](const MapForm& form) {
    return (form.order.empty() || form.order.back() != dim) && std::ranges::count(form.listed_dims, dim) == 0 &&
           std::none_of(form.cuts.begin(), form.cuts.end(), [&](const Cut& cut) { return cut.dim == dim; });
  };
  return can_follow(sweep.load_form) && can_follow(sweep.store_form);
}

void overlap_chunks(Schedule& schedule) {
  std::vector<Operation>& operations = schedule.operations;
  for (int exchange = 0; exchange < count(operations); ++exchange) {
    if (!operations[exchange].is_exchange()) continue;
    for (int later = exchange; try_overlap(schedule, later) && !operations[later - 1].is_exchange();) --later;
    for (int later = exchange + 1; try_overlap(schedule, later) && !operations[later].is_exchange();) ++later;
  }
  const auto follows = [&](int index) { return index < count(operations) && operations[index].overlaps_previous; };
  for (int first = 0; first < count(operations);) {
    const int end = first + (operations[first].lead_planes > 0 ? 2 : 1);
    const bool overlaps = follows(first) || follows(end) || schedule.is_sliced(first);
    for (; first < end; ++first) {
      if (!overlaps) operations[first].chunks = {};
    }
  }
}

}  // namespace wefft
