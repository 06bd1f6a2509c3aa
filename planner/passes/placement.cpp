#include "planner/passes/placement.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "planner/base/fail.hpp"

namespace wefft {
namespace {

constexpr Index kSlotAlignment = 256;

// A chain has two arrays alive at a time. Only overlap, and stores that bypass an exchange, may take a third slot.
// Slices have room of their own.
enum class Slot { first, second, third, target, source, slice };
constexpr std::array kSlots{Slot::first, Slot::second, Slot::third, Slot::target, Slot::source, Slot::slice};
using Capacities = std::array<Index, 3>;

bool is_callers(Slot slot) { return slot == Slot::target || slot == Slot::source; }

int real_dim_of(const Operation& operation) {
  if (operation.body.empty() || first_end_of(operation.body) != nullptr) return -1;
  const auto* last = operation.kind == OperationKind::library ? std::get_if<Transform>(&operation.body.back())
                                                              : find_node<Transform>(operation.body);
  return last != nullptr && last->is_real ? last->dim : -1;
}

bool works_in_place(const Schedule& schedule, int index) {
  const Operation& operation = schedule.operations[index];
  const DistributedArray& from = schedule.arrays[index];
  const DistributedArray& to = schedule.arrays[index + 1];
  if (!loads_before_storing(operation)) return false;
  if (const auto* apply = find_node<Apply>(operation.body)) {
    // With other numbers of fields, one member's would take the place of another's.
    const bool keeps_members = from.shape.front() == to.shape.front() || from.shape.front() == apply->inputs();
    return keeps_members && apply->outputs() > 0 && are_parts_of_one(from, to);
  }
  if (!from.spare.empty() || !to.spare.empty()) return are_parts_of_one(from, to);
  return same_addresses(from, to, real_dim_of(operation));
}

class Placer {
 public:
  explicit Placer(const Schedule& schedule) : schedule_(schedule), last_(count(schedule.operations)) {
    for (int index = 0; index < last_; ++index) works_in_place_.push_back(works_in_place(schedule, index));
    const DistributedArray& source = schedule.arrays.front();
    const DistributedArray& target = schedule.arrays.back();
    const bool keeps_target = target.has_gaps() || (schedule.in_place && source.has_gaps());
    for (const DistributedArray& array : schedule.arrays) {
      most_bytes_.push_back(array.most_bytes());
      fits_source_.push_back(schedule.may_overwrite_source && !source.has_gaps() && fits_in(array, source));
      fits_target_.push_back(!keeps_target && (fits_in(array, target) || (schedule.in_place && fits_source_.back())));
    }
  }

  // Empty if the arrays do not fit.
  std::vector<Slot> place(Capacities capacities) {
    capacities_ = capacities;
    dead_ends_.clear();
    slots_ = {schedule_.in_place ? Slot::target : Slot::source};
    return extend() ? slots_ : std::vector<Slot>{};
  }

 private:
  bool has_room(int array, Slot slot) const {
    if (schedule_.is_slice(array) || slot == Slot::slice) return schedule_.is_slice(array) && slot == Slot::slice;
    if (array == last_) return slot == Slot::target;
    if (slot == Slot::target) return fits_target_[array];
    if (slot == Slot::source) return !schedule_.in_place && fits_source_[array];
    return most_bytes_[array] <= capacities_[static_cast<int>(slot)];
  }

  // The earliest array that is still in use when the next one is first written.
  int first_alive() const {
    const int index = count(slots_) - 1;
    return schedule_.first_concurrent(schedule_.operations[index].bypassed ? index - 1 : index);
  }

  // An array that is still in use gives up its slot only line by line, through operations that work in place.
  bool is_free(Slot to) const {
    if (to == Slot::slice) return true;
    if (const int index = count(slots_) - 1; schedule_.is_slice(index)) {
      // A slice of the run's result may take the place of the same slice of its source.
      const DistributedArray& source = schedule_.arrays[first_alive()];
      const DistributedArray& result = schedule_.arrays[index + 1];
      return slots_[first_alive()] != to || are_parts_of_one(source, result) || same_addresses(source, result);
    }
    bool in_place = true;
    for (int array = count(slots_) - 1; array >= first_alive(); --array) {
      in_place = in_place && slots_[array] == to && works_in_place_[array];
      if (slots_[array] == to && !in_place) return false;
    }
    return true;
  }

  // Whether the next operation may write to `to`.
  bool allows(Slot to) const {
    const int index = count(slots_) - 1;
    const Slot from = slots_.back();
    const Operation& operation = schedule_.operations[index];
    if (!has_room(index + 1, to) || !is_free(to)) return false;
    if (find_node<Symmetrize>(operation.body) != nullptr) return from == to;
    // Nodes that move messages cannot be pointed at other arrays later.
    if (operation.kind == OperationKind::exchange) return !is_callers(from) && !is_callers(to);
    if (schedule_.redistributes(index) && is_callers(operation.pulls ? from : to)) {
      const MapForm form =
          schedule_.arrays[operation.pulls ? index : index + 1].form(schedule_.kernel_distribution(index));
      return schedule_.shares_graph && form.most_pieces() <= kMostInlinePieces;
    }
    return true;
  }

  bool extend() {
    const int index = count(slots_) - 1;
    if (index == last_) return true;
    if (!dead_ends_.insert({index, {slots_.begin() + schedule_.first_concurrent(std::max(0, index - 1)), slots_.end()}})
             .second)
      return false;
    // Staying in place keeps the footprint small, and with it the chance that data is still in L2.
    std::array candidates = kSlots;
    std::stable_partition(candidates.begin(), candidates.end(), [&](Slot slot) { return slot == slots_.back(); });
    for (Slot slot : candidates) {
      if (!allows(slot)) continue;
      slots_.push_back(slot);
      if (extend()) return true;
      slots_.pop_back();
    }
    return false;
  }

  const Schedule& schedule_;
  int last_;
  std::vector<bool> works_in_place_;
  std::vector<Index> most_bytes_;
  std::vector<bool> fits_source_;
  std::vector<bool> fits_target_;
  Capacities capacities_{};
  std::vector<Slot> slots_;
  std::set<std::pair<int, std::vector<Slot>>> dead_ends_;
};

bool may_take_third_slot(const Schedule& schedule) {
  return std::any_of(schedule.operations.begin(), schedule.operations.end(),
                     [](const Operation& operation) { return operation.bypassed || operation.overlaps_previous; });
}

std::vector<Capacities> capacities_by_total(const Schedule& schedule) {
  std::set<Index> sizes{0};
  for (int array = 0; array < count(schedule.arrays); ++array) {
    if (!schedule.is_slice(array)) sizes.insert(schedule.arrays[array].most_bytes());
  }
  const bool has_third = may_take_third_slot(schedule);
  std::vector<Capacities> all;
  for (Index first : sizes) {
    for (Index second : sizes) {
      for (Index third : sizes) {
        if (second <= first && third <= (has_third ? second : 0)) all.push_back({first, second, third});
      }
    }
  }
  std::stable_sort(all.begin(), all.end(),
                   [](Capacities a, Capacities b) { return a[0] + a[1] + a[2] < b[0] + b[1] + b[2]; });
  return all;
}

// Whether nothing uses that much of the target before the last operation, which follows all slices on its own rank.
bool has_idle_target(const Schedule& schedule, const std::vector<Slot>& slots, Index bytes) {
  const DistributedArray& target = schedule.arrays.back();
  const int last = count(schedule.operations) - 1;
  const auto has_room = [&](int rank) { return target.bytes(rank) >= bytes; };
  return std::ranges::count(slots, Slot::target) == 1 && !target.has_gaps() && !schedule.is_sliced(last) &&
         !schedule.stores_to_peers(last) && std::ranges::all_of(representative_ranks(target, target), has_room);
}

// In the target, or else behind the slots. A chain of slices has two alive at a time, too.
void place_slices(Schedule& schedule, const std::vector<Slot>& slots) {
  std::array<Index, 2> room{};
  std::vector<int> sides(schedule.arrays.size());
  for (int array = 1; array < count(sides); ++array) {
    if (!schedule.is_slice(array)) continue;
    if (schedule.is_slice(array - 1)) sides[array] = sides[array - 1] ^ (works_in_place(schedule, array - 1) ? 0 : 1);
    const DistributedArray& whole = schedule.arrays[array];
    const auto [dim, slices] = schedule.operations[array].chunks;
    const Index extent = whole.extent_bound(dim).most;
    const Index bytes = round_up(whole.most_bytes() / extent * ceil_div(extent, slices), kSlotAlignment);
    room[sides[array]] = std::max(room[sides[array]], bytes);
  }
  if (room[0] == 0) return;
  schedule.odd_slice_offset = room[0] + room[1];
  Place start{Buffer::target, 0};
  if (!has_idle_target(schedule, slots, 2 * schedule.odd_slice_offset)) {
    start = {Buffer::workspace, round_up(schedule.workspace_bytes, kSlotAlignment)};
    schedule.workspace_bytes = start.byte_offset + 2 * schedule.odd_slice_offset;
  }
  for (int array = 1; array < count(sides); ++array) {
    if (schedule.is_slice(array)) schedule.places[array] = {start.buffer, start.byte_offset + sides[array] * room[0]};
  }
}

}  // namespace

// A kernel that is only the end of a line takes single points, which other threads need too.
bool loads_before_storing(const Operation& operation) {
  if (operation.is_exchange() || selection_of(operation.body) != nullptr) return false;
  return first_end_of(operation.body) == nullptr || find_node<Transform>(operation.body) != nullptr;
}

bool can_place(const Schedule& schedule) {
  return !Placer(schedule).place(capacities_by_total(schedule).back()).empty();
}

Index least_workspace(Schedule schedule) {
  place_arrays(schedule);
  return schedule.workspace_bytes;
}

void place_arrays(Schedule& schedule) {
  Placer placer(schedule);
  for (const Capacities& capacities : capacities_by_total(schedule)) {
    const std::vector<Slot> slots = placer.place(capacities);
    if (slots.empty()) continue;
    const Index alignment = capacities[0] < 16 * kSlotAlignment ? kBufferAlignment : kSlotAlignment;
    Capacities offsets{};
    for (int slot = 0; slot < count(capacities) && capacities[slot] > 0; ++slot) {
      offsets[slot] = round_up(schedule.workspace_bytes, alignment);
      schedule.workspace_bytes = offsets[slot] + capacities[slot];
    }
    for (Slot slot : slots) {
      const Buffer callers = slot == Slot::source ? Buffer::source : Buffer::target;
      schedule.places.push_back(is_callers(slot) || slot == Slot::slice
                                    ? Place{callers, 0}
                                    : Place{Buffer::workspace, offsets[static_cast<int>(slot)]});
    }
    return place_slices(schedule, slots);
  }
  fail<InternalError>("no buffers can hold the arrays of this schedule");
}

}  // namespace wefft
