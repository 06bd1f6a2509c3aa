// Gives each generated transform its tile, and joins two of them into one plane kernel where L2 can carry the planes.
#pragma once

#include "planner/ir/schedule.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

/// Keeps what `choices` has, and adds to it what was open.
void choose_tiles(Schedule& schedule, const Gpu& gpu, Choices& choices);

/// The modelled passes of a plane kernel for this node and the next, if `choose_tiles` would try one.
std::optional<double> plane_passes(const Schedule& schedule, int first, const Gpu& gpu, const Choices& choices);

/// The name of a transform's direction among the factors of `Choices`, and that of a kernel among its tiles.
std::string direction_key(const Transform& transform);
std::string tile_key(const Transform& transform);
std::string tile_key(const Body& body);

}  // namespace wefft
