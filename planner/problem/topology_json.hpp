// The part of a machine that plan files and tuning files are tied to.
#pragma once

#include <string>

#include "planner/problem/machine.hpp"

namespace wefft {

/// The ranks, nodes, peers and links, as a machine file. Stored files are matched by it, so it must never gain a key.
std::string topology_of(const Machine& machine);

}  // namespace wefft
