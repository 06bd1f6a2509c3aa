// What every kind of plan checks of a call. All throw `BadRequest`.
#pragma once

#include <string_view>

#include "planner/planner.hpp"
#include "runtime/memory/memory_map.hpp"
#include "wefft/plan.hpp"

namespace wefft {

/// The name of the array that a direction reads.
std::string_view side_name(Direction direction);

void check_element(const Blueprint& blueprint, Direction reader, detail::ElementTag given, bool either_side);
void require_pipeline(const Problem& problem, bool wanted);
void check_pointers(const Program& program, bool in_place, const Arguments& arguments);
/// NCCL registers the buffers of a captured exchange, and can hang on one that spans virtual mappings.
void check_workspace_for_nccl(const Blueprint& blueprint, const MemoryMap& map, int gpu, const void* workspace);

}  // namespace wefft
