// Gives each generated transform its tile, and joins two of them into one plane kernel where L2 can carry the planes.
#pragma once

#include "planner/ir/schedule.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

/// Keeps what `choices` has, and adds to it what was open.
void choose_tiles(Schedule& schedule, const Gpu& gpu, Choices& choices);

/// The name of a transform among the tiles of `Choices`.
std::string tile_key(const Transform& transform);

}  // namespace wefft
