// Deals the large arrays of a schedule to a few slots, of which the caller's arrays are two.
#pragma once

#include <array>
#include <set>
#include <vector>

#include "planner/passes/liveness.hpp"

namespace wefft {

/// Two arrays are alive at a time. Only overlap, and stores that bypass an exchange, may take a third slot.
enum class Slot { first, second, third, target, source };
/// The bytes of the slots that are not the caller's.
using Capacities = std::array<Index, 3>;

class SlotSearch {
 public:
  /// The first of the arrays is the source, and the last the result.
  SlotSearch(const Schedule& schedule, const std::vector<Lifetime>& arrays);

  /// Every choice of capacities that is worth trying, from the least memory to the most.
  std::vector<Capacities> capacities_by_total() const;
  Capacities most_capacities() const;
  /// Gives a slot for each array, or nothing if they do not fit.
  std::vector<Slot> find(Capacities capacities);

 private:
  struct Array {
    Index bytes = 0;
    bool fits_source = false;
    bool fits_target = false;
    /// Whether the array may take the slot of the one before it, and whether it must.
    bool may_stay = false;
    bool must_stay = false;
    /// The earliest array that is still in use when this one is first written, and when any later one is.
    int first_alive = 0;
    int first_alive_later = 0;
  };

  bool allows(Slot slot) const;
  bool extend();

  bool in_place_;
  bool has_third_;
  std::vector<Array> arrays_;
  Capacities capacities_{};
  std::vector<Slot> slots_;
  std::set<std::pair<int, std::vector<Slot>>> dead_ends_;
};

}  // namespace wefft
