// The choices that a tuner may try next, from a plan that it has.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "planner/planner.hpp"

namespace wefft {

/// Whether `other` sets all that `fixed` sets, to the same.
bool respects(const Choices& other, const Choices& fixed);

/// The plans that differ from `plan` in one choice other than tiles, and in whatever cannot stay once that changes.
std::vector<Blueprint> vary_structure(const Blueprint& plan, const Choices& fixed);

/// The tiles of one kernel: one, or two for a plane kernel.
using KernelTiles = std::map<std::string, Tile>;

/// A key is "forward.2", say, or "forward.2+forward.1" for a plane kernel. It is empty for a step without a tile.
std::string kernel_key(const Step& step);

/// Lists the other tiles that each kernel could have: the most promising first, and unlike ones before near twins.
std::map<std::string, std::vector<KernelTiles>> vary_tiles(const Blueprint& plan, const Choices& fixed);

/// Says how `plan` differs from `usual`, as in "grid 4x2, 2 chunks", or "default" if it does not.
std::string describe_change(const Blueprint& plan, const Choices& usual);

}  // namespace wefft
