// What every kind of plan checks of a call. All throw `BadRequest`.
#pragma once

#include <cstdint>
#include <string_view>

#include "planner/planner.hpp"
#include "runtime/memory.hpp"
#include "wefft/plan.hpp"

namespace wefft {

struct ByteRange {
  const void* start;
  Index count;

  bool overlaps(const ByteRange& other) const {
    const auto own = reinterpret_cast<std::uintptr_t>(start);
    const auto theirs = reinterpret_cast<std::uintptr_t>(other.start);
    return count > 0 && other.count > 0 && own < theirs + other.count && theirs < own + count;
  }
};

/// The name of the array that a direction reads.
std::string_view side_name(Direction direction);

void check_element(const Blueprint& blueprint, Direction reader, detail::ElementTag given, bool either_side);
void require_pipeline(const Problem& problem, bool wanted);
void check_pointers(const Program& program, bool in_place, const Arguments& arguments);
/// That nothing which a rank writes is another's array, or a workspace. Arrays with gaps may interleave, and are not
/// compared.
void check_ranks_apart(const Schedule& schedule, const std::vector<Program>& programs,
                       const std::vector<Arguments>& arguments, const std::vector<Memory>& workspaces);

}  // namespace wefft
