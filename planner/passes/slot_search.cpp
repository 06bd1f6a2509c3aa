#include "planner/passes/slot_search.hpp"

#include <algorithm>

namespace wefft {
namespace {

// The values that may not be in the caller's arrays, since those change from call to call.
std::set<int> values_in_workspace(const Schedule& schedule) {
  std::set<int> values;
  for (int index = 0; index < count(schedule.nodes); ++index) {
    const Node& node = schedule.nodes[index];
    // Graph nodes that move messages cannot be pointed at other arrays later.
    if (node.is_exchange()) values.insert({node.inputs.front(), node.outputs.front()});
    if (node.as<KernelNode>() == nullptr || !schedule.redistributes(index)) continue;
    const int remote = node.pulls() ? node.inputs.front() : node.outputs.front();
    if (!schedule.shares_graph ||
        schedule.values[remote].array.form(schedule.kernel_distribution(index)).most_pieces() > kMostInlinePieces)
      values.insert(remote);
  }
  return values;
}

// An array with gaps can lend only its points, and only copies to the host keep to those.
bool can_lend(const DistributedArray& callers, bool has_gaps, const GlobalValue& value) {
  return has_gaps ? value.on_host && same_addresses(value.array, callers) : fits_in(value.array, callers);
}

// In place, each rank's array has room for the larger of its source and its result.
bool fits_in_place(const Schedule& schedule, const DistributedArray& array) {
  return std::ranges::all_of(representative_ranks({&array, &schedule.source(), &schedule.target()}),
                             [&](int rank) { return array.bytes(rank) <= schedule.target_bytes(rank); });
}

}  // namespace

SlotSearch::SlotSearch(const Schedule& schedule, const std::vector<Lifetime>& arrays)
    : in_place_(schedule.in_place), has_third_(std::ranges::any_of(schedule.nodes, [](const Node& node) {
        return (node.is_bypassed() && node.split.alive == 0) || node.overlaps_previous;
      })) {
  const DistributedArray& source = schedule.source();
  const DistributedArray& target = schedule.target();
  const bool shares_gaps = in_place_ && (source.has_gaps() || target.has_gaps());
  const std::set<int> in_workspace = values_in_workspace(schedule);
  for (int index = 0; index < count(arrays); ++index) {
    const Lifetime& lifetime = arrays[index];
    const GlobalValue& value = schedule.values[lifetime.value];
    Array& array = arrays_.emplace_back(Array{value.array.most_bytes()});
    if (!in_workspace.contains(lifetime.value) && value.on_host == schedule.values[Schedule::kSource].on_host) {
      array.fits_source =
          index == 0 || (schedule.may_overwrite_source && can_lend(source, shares_gaps || source.has_gaps(), value));
      array.fits_target = value.kind == ValueKind::result || (in_place_ && array.fits_source) ||
                          can_lend(target, shares_gaps || target.has_gaps(), value) ||
                          (in_place_ && !shares_gaps && fits_in_place(schedule, value.array));
    }
    // A halo works in the caller's array.
    const auto halo_reads = [&](const Node& node) {
      return node.as<MovesNode>() != nullptr && node.inputs.front() == lifetime.value;
    };
    const bool follows_halo = index > 0 && schedule.nodes[lifetime.producer].as<MovesNode>() != nullptr;
    if (index == 0) continue;
    if (follows_halo && value.kind != ValueKind::result) (in_place_ ? array.fits_target : array.fits_source) = true;
    if (!in_workspace.contains(lifetime.value) && std::ranges::any_of(schedule.nodes, halo_reads))
      array.fits_target = true;
    array.may_stay = lifetime.overwrites == arrays[index - 1].value;
    array.must_stay = follows_halo || schedule.nodes[lifetime.producer].in_body<Symmetrize>() != nullptr;
    while (arrays[array.first_alive].last < lifetime.first) ++array.first_alive;
  }
  for (int index = count(arrays_) - 1, first = index; index >= 0; --index)
    arrays_[index].first_alive_later = first = std::min(first, arrays_[index].first_alive);
}

Capacities SlotSearch::most_capacities() const {
  const Index most = std::ranges::max(arrays_, {}, &Array::bytes).bytes;
  return {most, most, has_third_ ? most : 0};
}

std::vector<Capacities> SlotSearch::capacities_by_total() const {
  std::set<Index> sizes{0};
  for (const Array& array : arrays_) sizes.insert(array.bytes);
  std::vector<Capacities> all;
  for (Index first : sizes) {
    for (Index second : sizes) {
      for (Index third : sizes) {
        if (second <= first && third <= (has_third_ ? second : 0)) all.push_back({first, second, third});
      }
    }
  }
  std::ranges::stable_sort(all, {}, [](const Capacities& each) { return each[0] + each[1] + each[2]; });
  return all;
}

std::vector<Slot> SlotSearch::find(Capacities capacities) {
  capacities_ = capacities;
  dead_ends_.clear();
  slots_ = {in_place_ ? Slot::target : Slot::source};
  return arrays_.front().fits_source && extend() ? slots_ : std::vector<Slot>{};
}

// Whether the next array may take this slot.
bool SlotSearch::allows(Slot slot) const {
  const int next = count(slots_);
  const Array& array = arrays_[next];
  const bool has_room = slot == Slot::target         ? array.fits_target
                        : next + 1 == count(arrays_) ? false
                        : slot == Slot::source       ? !in_place_ && array.fits_source
                                                     : array.bytes <= capacities_[static_cast<int>(slot)];
  if (!has_room || (array.must_stay && slot != slots_.back())) return false;
  // An array that is still in use gives up its slot only line by line, through nodes that work in place.
  bool stays = true;
  for (int earlier = next - 1; earlier >= array.first_alive; --earlier) {
    stays = stays && slots_[earlier] == slot && arrays_[earlier + 1].may_stay;
    if (slots_[earlier] == slot && !stays) return false;
  }
  return true;
}

bool SlotSearch::extend() {
  const int next = count(slots_);
  if (next == count(arrays_)) return true;
  if (!dead_ends_.insert({next, {slots_.begin() + arrays_[next].first_alive_later, slots_.end()}}).second) return false;
  // Staying in place keeps the footprint small, and with it the chance that data is still in L2.
  std::array candidates{Slot::first, Slot::second, Slot::third, Slot::target, Slot::source};
  std::stable_partition(candidates.begin(), candidates.end(), [&](Slot slot) { return slot == slots_.back(); });
  for (Slot slot : candidates) {
    if (!allows(slot)) continue;
    slots_.push_back(slot);
    if (extend()) return true;
    slots_.pop_back();
  }
  return false;
}

}  // namespace wefft
