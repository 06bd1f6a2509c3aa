// Gives the transforms of tiny arrays looped tiles, which compile several times as fast as butterflies.
#pragma once

#include "planner/ir/schedule.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

/// Adds the tiles to `choices`, on a machine that compiles sparingly.
void choose_loops(const Schedule& schedule, const Machine& machine, Choices& choices);

}  // namespace wefft
