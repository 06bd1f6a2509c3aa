// Chooses how a block transforms its lines, from a model of registers, shared memory and occupancy.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "planner/ir/line_layout.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

int registers_needed(const Lines& lines, const Tile& tile);

/// The modelled time beyond a plain copy's, as a share of it. docs/kernels.md says where the weights come from.
double tile_cost(const Lines& lines, const Tile& tile, const Gpu& gpu);

/// The modelled cost of the two halves of a plane kernel, whose tiles have equally many threads.
double plane_cost(const std::array<Lines, 2>& lines, std::array<Tile, 2> tiles, const Gpu& gpu);

/// The tiles worth trying, the most promising first.
std::vector<Tile> ranked_tiles(const Lines& lines, const Gpu& gpu);

/// The first ranked tile. It is remembered, since the search is most of the time that a further k-point takes to plan.
Tile best_tile(const Lines& lines, const Gpu& gpu);

/// The rule that a tile breaks. The text is empty if it can run.
std::string tile_fault(const Lines& lines, const Tile& tile, const Gpu& gpu);
/// These rules hold for a brick's tile too.
std::string radices_fault(const Tile& tile);
std::string residency_fault(const Tile& tile, Index shared_bytes, const Gpu& gpu);

/// The most blocks that can share the fields of a line with operators.
int most_blocks_for_fields(const Lines& lines, const Gpu& gpu);

}  // namespace wefft
