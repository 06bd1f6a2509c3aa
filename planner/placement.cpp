#include "planner/placement.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "planner/fail.hpp"

namespace wefft {
namespace {

constexpr Index kSlotAlignment = 256;

// A chain has two arrays alive at a time, or three within a plane kernel, so few slots are enough.
enum class Slot { first, second, target, source };
constexpr std::array kSlots{Slot::first, Slot::second, Slot::target, Slot::source};
using Capacities = std::array<Index, 2>;

bool is_callers(Slot slot) { return slot == Slot::target || slot == Slot::source; }

int real_dim_of(const Operation& operation) {
  if (operation.body.empty()) return -1;
  const auto* last = operation.kind == OperationKind::library ? std::get_if<Transform>(&operation.body.back())
                                                              : find_node<Transform>(operation.body);
  return last != nullptr && last->is_real ? last->dim : -1;
}

class Placer {
 public:
  explicit Placer(const Schedule& schedule) : schedule_(schedule), last_(count(schedule.operations)) {
    for (int index = 0; index < last_; ++index) {
      const Operation& operation = schedule.operations[index];
      works_in_place_.push_back(
          operation.kind != OperationKind::exchange &&
          same_addresses(schedule.arrays[index], schedule.arrays[index + 1], real_dim_of(operation)));
    }
    for (const DistributedArray& array : schedule.arrays) {
      fits_source_.push_back(fits_in(array, schedule.arrays.front()));
      fits_target_.push_back(fits_in(array, schedule.arrays.back()) || (schedule.in_place && fits_source_.back()));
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
    if (array == last_) return slot == Slot::target;
    if (slot == Slot::target) return fits_target_[array];
    if (slot == Slot::source) return !schedule_.in_place && schedule_.may_overwrite_source && fits_source_[array];
    return schedule_.arrays[array].most_bytes() <= capacities_[static_cast<int>(slot)];
  }

  // Whether the next operation may write to `to`.
  bool allows(Slot to) const {
    const int index = count(slots_) - 1;
    const Slot from = slots_.back();
    const Operation& operation = schedule_.operations[index];
    if (!has_room(index + 1, to) || (from == to && !works_in_place_[index])) return false;
    if (find_node<Symmetrize>(operation.body) != nullptr) return from == to;
    // Nodes that move messages cannot be pointed at other arrays later.
    if (operation.kind == OperationKind::exchange) return !is_callers(from) && !is_callers(to);
    // The second half of a plane kernel stores while the first still loads.
    const bool second_half = index > 0 && schedule_.operations[index - 1].lead_planes > 0;
    if (second_half && to == slots_[index - 1] && to != from) return false;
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
    if (!dead_ends_.insert({index, slots_[std::max(0, index - 1)], slots_.back()}).second) return false;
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
  std::vector<bool> fits_source_;
  std::vector<bool> fits_target_;
  Capacities capacities_{};
  std::vector<Slot> slots_;
  std::set<std::tuple<int, Slot, Slot>> dead_ends_;
};

std::vector<Capacities> capacities_by_total(const Schedule& schedule) {
  std::set<Index> sizes{0};
  for (const DistributedArray& array : schedule.arrays) sizes.insert(array.most_bytes());
  std::vector<Capacities> all;
  for (Index first : sizes) {
    for (auto second = sizes.begin(); second != sizes.upper_bound(first); ++second) all.push_back({first, *second});
  }
  std::stable_sort(all.begin(), all.end(), [](Capacities a, Capacities b) { return a[0] + a[1] < b[0] + b[1]; });
  return all;
}

}  // namespace

bool can_place(const Schedule& schedule) {
  return !Placer(schedule).place(capacities_by_total(schedule).back()).empty();
}

void place_arrays(Schedule& schedule) {
  Placer placer(schedule);
  for (const Capacities& capacities : capacities_by_total(schedule)) {
    const std::vector<Slot> slots = placer.place(capacities);
    if (slots.empty()) continue;
    const Index second_offset =
        round_up(capacities[0], capacities[0] < 16 * kSlotAlignment ? kBufferAlignment : kSlotAlignment);
    for (Slot slot : slots) {
      const Buffer callers = slot == Slot::source ? Buffer::source : Buffer::target;
      schedule.places.push_back(is_callers(slot) ? Place{callers, 0}
                                                 : Place{Buffer::workspace, slot == Slot::first ? 0 : second_offset});
    }
    schedule.workspace_bytes = capacities[1] == 0 ? capacities[0] : second_offset + capacities[1];
    return;
  }
  fail<InternalError>("no buffers can hold the arrays of this schedule");
}

}  // namespace wefft
