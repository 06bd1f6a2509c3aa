#include "planner/streaming/tiles.hpp"

#include <algorithm>

namespace wefft {
namespace {

// It grows along the fastest dimensions first, so that its copies have long runs.
Extents tile_of(const Round& round, Index bytes) {
  const Extents extents = round.extents();
  Extents tile = extents;
  Index units = 1;
  for (int dim : round.cut_dims) units *= extents[dim];
  const Index unit_bytes = std::max(round.from.most_bytes(), round.to.most_bytes()) / units;
  Index room = bytes / std::max<Index>(unit_bytes, 1);
  for (auto dim = round.cut_dims.rbegin(); dim != round.cut_dims.rend(); ++dim) {
    const Index parts = ceil_div(extents[*dim], std::max<Index>(room, 1));
    tile[*dim] = ceil_div(extents[*dim], parts);
    room = parts > 1 ? 1 : room / extents[*dim];
  }
  return tile;
}

Index station_bytes(const Blueprint& tile, Direction direction) {
  const auto room = [](const DistributedArray& array) { return round_up(array.most_bytes(), kTileAlignment); };
  Index bytes = room(source_of(tile, direction)) + room(target_of(tile, direction));
  for (const PortArray& port : tile.schedules.front().ports) bytes += room(port.array);
  return bytes;
}

Index run_in(const DistributedArray& array, const TiledRound& round) {
  const Extents extents = round.extents();
  Index run = array.element.bytes();
  for (auto dim = array.order.rbegin(); dim != array.order.rend(); ++dim) {
    if (round.tile[*dim] < extents[*dim]) return run * round.tile[*dim] * (array.shape[*dim] / extents[*dim]);
    run *= array.shape[*dim];
  }
  return run;
}

}  // namespace

Index own_workspace(const Blueprint& tile) {
  return std::max(tile.schedules[0].workspace_bytes, tile.schedules[1].workspace_bytes);
}

const DistributedArray& source_of(const Blueprint& tile, Direction direction) {
  return tile.schedule(direction).arrays.front();
}

const DistributedArray& target_of(const Blueprint& tile, Direction direction) {
  return tile.schedule(direction).arrays.back();
}

Index TiledRound::tile_count() const {
  const Extents whole = extents();
  Index tiles = 1;
  for (int dim : cut_dims) tiles *= ceil_div(whole[dim], tile[dim]);
  return tiles;
}

Box TiledRound::tile_at(Index number) const {
  const Extents whole = extents();
  Box box{Extents(whole.size()), whole};
  for (auto dim = cut_dims.rbegin(); dim != cut_dims.rend(); ++dim) {
    const Index parts = ceil_div(whole[*dim], tile[*dim]);
    box.lower[*dim] = number % parts * tile[*dim];
    box.extent[*dim] = std::min(tile[*dim], whole[*dim] - box.lower[*dim]);
    number /= parts;
  }
  return box;
}

int TiledRound::plan_of(const Box& box) const { return box.extent == tile ? 0 : 1; }

Index TiledRound::shortest_run() const {
  return to.most_bytes() == 0 ? run_in(from, *this) : std::min(run_in(from, *this), run_in(to, *this));
}

TiledRound cut_into_tiles(const Round& round, Index bytes, Index limit, const Machine& one_gpu, const Choices& choices,
                          const WorkspaceMeter& meter) {
  const Extents smallest = tile_of(round, 0);
  for (TiledRound tiled{round};; bytes = bytes * 3 / 4) {
    Extents tile = tile_of(round, bytes);
    if (tile == tiled.tile) continue;
    tiled.tile = std::move(tile);
    tiled.plans.clear();
    tiled.stations = {.number = tiled.tile_count() > 1 ? 2 : 1};
    for (const Box& box : {tiled.tile_at(0), tiled.tile_at(tiled.tile_count() - 1)}) {
      if (tiled.plan_of(box) < count(tiled.plans)) continue;
      const Blueprint& plan = tiled.plans.emplace_back(make_blueprint(round.problem_of(box.extent), one_gpu, choices));
      tiled.stations.bytes_each = std::max(tiled.stations.bytes_each, station_bytes(plan, round.direction));
      // The library may fail on a tile that is far too large.
      const Index workspace = tiled.stations.end() > limit ? own_workspace(plan) : meter(plan);
      tiled.stations.start = std::max(tiled.stations.start, round_up(workspace, kTileAlignment));
    }
    if (tiled.stations.end() <= limit || tiled.tile == smallest) return tiled;
  }
}

}  // namespace wefft
