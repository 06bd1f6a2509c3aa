// Chooses how a cluster of blocks transforms a brick, from a model like that of tiles.
#pragma once

#include <string>

#include "planner/ir/brick.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

/// The modelled time, in passes over the array. docs/kernels.md says where the weights come from.
double brick_passes(const Brick& brick, const Tile& tile, const Gpu& gpu);

/// A quick estimate of that for the best tile, from sizes alone. It is infinite if the brick cannot fit.
double rough_brick_passes(const Brick& brick, const Gpu& gpu);

/// The tiles worth trying, the most promising first. There may be none.
std::vector<Tile> ranked_tiles(const Brick& brick, const Gpu& gpu);

/// The first ranked tile, which is remembered.
std::optional<Tile> best_tile(const Brick& brick, const Gpu& gpu);

/// The rule that a tile breaks. The text is empty if it can run.
std::string tile_fault(const Brick& brick, const Tile& tile, const Gpu& gpu);

/// How many times its share of a pass a kernel takes if its blocks are too few to fill the GPU.
double underfill(double block_bytes, double array_bytes, const Gpu& gpu);

}  // namespace wefft
