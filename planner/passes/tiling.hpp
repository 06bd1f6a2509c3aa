// Gives each generated transform its tile, and joins two of them into one plane kernel where L2 can carry the planes.
#pragma once

#include <span>

#include "planner/ir/schedule.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

/// Keeps what `choices` has, and adds to it what was open.
void choose_tiles(Schedule& schedule, const Gpu& gpu, Choices& choices);

/// Its name among the tiles of `Choices`.
std::string tile_key(const Transform& transform);

/// Throws `BadRequest` if `choices` has a tile for no transform of the schedules.
void require_tiles_used(std::span<const Schedule> schedules, const Choices& choices);

}  // namespace wefft
