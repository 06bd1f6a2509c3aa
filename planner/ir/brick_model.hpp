// Chooses how a cluster of blocks transforms a brick, from a model like that of tiles.
#pragma once

#include <string>

#include "planner/ir/brick.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

/// The modelled time, in passes over the array.
double brick_passes(const Brick& brick, const Tile& tile, const Gpu& gpu);

/// A quick estimate of that for the best tile, from sizes alone. It is infinite if the brick cannot fit.
double rough_passes(const Brick& brick, const Gpu& gpu);

/// The lines of a kernel that has one transform, which must fit in a block.
struct LoneLines {
  Transform transform;
  Index point_bytes = 0;
  double array_bytes = 0;
  /// The lines that lie side by side in memory. It is 0 for rows.
  Index neighbours = 0;
};
/// The same estimate for those, to compare with a brick's.
double rough_passes(const LoneLines& lines, const Gpu& gpu);

/// The tiles worth trying, the most promising first. There may be none.
std::vector<Tile> ranked_tiles(const Brick& brick, const Gpu& gpu);

/// The first ranked tile, which is remembered.
std::optional<Tile> best_tile(const Brick& brick, const Gpu& gpu);

/// The rule that a tile breaks. The text is empty if it can run.
std::string tile_fault(const Brick& brick, const Tile& tile, const Gpu& gpu);

}  // namespace wefft
