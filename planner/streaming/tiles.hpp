// The tiles into which a round is cut, and the room that they take on a GPU.
#pragma once

#include <functional>
#include <optional>

#include "planner/planner.hpp"
#include "planner/streaming/rounds.hpp"

namespace wefft {

/// The workspace that the plan of a tile needs, the library's included.
using WorkspaceMeter = std::function<Index(const Blueprint& tile)>;
/// Without the library's.
Index own_workspace(const Blueprint& tile);

/// Where a tile's arrays lie in a GPU's memory. One is uploaded or downloaded while another is transformed.
struct Stations {
  /// The workspace comes first.
  Index start = 0;
  Index bytes_each = 0;
  int number = 2;

  Index end() const { return start + number * bytes_each; }
};

struct TiledRound : Round {
  /// As `extents`. The last tile along a dimension may be thinner.
  Extents tile = {};
  /// Of each size of tile, of which there are at most two.
  std::vector<Blueprint> plans = {};
  Stations stations = {};

  Index tile_count() const;
  /// They are numbered in the order of memory.
  Box tile_at(Index number) const;
  int plan_of(const Box& box) const;
  /// The least bytes that a copy of a tile has in one piece.
  Index shortest_run() const;
};

/// Of any array of a tile.
constexpr Index kTileAlignment = 256;

/// Tiles of about `bytes`, or smaller ones until they fit in `limit`. If none does, it gives the smallest.
TiledRound cut_into_tiles(const Round& round, Index bytes, Index limit, const Machine& one_gpu, const Choices& choices,
                          const WorkspaceMeter& meter);

/// What a tile's plan reads, and what it writes.
const DistributedArray& source_of(const Blueprint& tile, Direction direction);
const DistributedArray& target_of(const Blueprint& tile, Direction direction);

}  // namespace wefft
