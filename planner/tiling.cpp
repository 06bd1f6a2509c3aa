#include "planner/tiling.hpp"

#include <algorithm>
#include <set>

#include "planner/fail.hpp"
#include "planner/names.hpp"
#include "planner/placement.hpp"
#include "planner/tile_model.hpp"

namespace wefft {
namespace {

constexpr int kLongestLead = 4096;

const Transform* generated_transform(const Operation& operation) {
  return operation.kind == OperationKind::kernel ? find_node<Transform>(operation.body) : nullptr;
}

std::string tile_key(const Transform& transform) {
  return fmt::format("{}.{}", name_of(transform.direction), transform.dim - 1);
}

// The best first, or only the one that the choices fix.
std::vector<Tile> candidates(const Lines& lines, const Gpu& gpu, const Choices& choices) {
  const auto given = choices.tiles.find(tile_key(lines.transform));
  if (given == choices.tiles.end()) return ranked_tiles(lines, gpu);
  const std::string fault = tile_fault(lines, given->second, gpu);
  if (!fault.empty()) fail<BadRequest>("the tile '{}' of the choices cannot run: {}", given->first, fault);
  return {given->second};
}

// Whether this operation and the next transform the two fastest dimensions of the local array between them.
bool spans_planes(const Schedule& schedule, int first) {
  if (first + 1 == count(schedule.operations) || schedule.redistributes(first) || schedule.operations[first + 1].pulls)
    return false;
  const Transform* a = generated_transform(schedule.operations[first]);
  const Transform* b = generated_transform(schedule.operations[first + 1]);
  const Order order = schedule.arrays[first + 1].effective_order();
  return a != nullptr && b != nullptr && order.size() > 2 &&
         std::set{a->dim, b->dim} == std::set(order.end() - 2, order.end());
}

// The lead at which a plane's first tiles have finished when its second ones start; 0 if L2 cannot hold that many.
int model_lead(const DistributedArray& between, const Gpu& gpu, const std::array<Lines, 2>& lines,
               const std::array<Tile, 2>& tiles) {
  const std::array dims{lines[0].transform.dim, lines[1].transform.dim};
  const Index plane_bytes = between.shape[dims[0]] * between.shape[dims[1]] * between.element.bytes();
  const Index tiles_per_round =
      ceil_div(between.shape[dims[1]], tiles[0].lines) + ceil_div(between.shape[dims[0]], tiles[1].lines);
  const Index running = Index{gpu.multiprocessors} * std::min(tiles[0].resident_blocks, tiles[1].resident_blocks);
  const char* f = getenv("F");
  const Index lead = ceil_div(running * (f ? atoi(f) : 150) / 100, tiles_per_round);
  if (f) return static_cast<int>(lead);
  const bool fits = (lead + 1) * plane_bytes <= gpu.l2_bytes * 6 / 10;
  // Where the blocks of all ranks on a GPU could stay in L2 anyway, there is nothing to gain.
  const bool gains = between.most_bytes() > lead * plane_bytes;
  return fits && gains ? static_cast<int>(std::min<Index>(lead, kLongestLead)) : 0;
}

bool try_join(Schedule& schedule, int first, const Gpu& gpu, Choices& choices) {
  if (choices.plane_lead == 0 || !spans_planes(schedule, first)) return false;
  const std::array lines{lines_of(schedule.sweep_form(first)), lines_of(schedule.sweep_form(first + 1))};
  if (lines[0].contiguous == lines[1].contiguous) return false;
  // One block size serves both. Strided lines are the harder to tile, so they choose first.
  const int strided = lines[0].contiguous ? 1 : 0;
  const std::vector<Tile> row_tiles = candidates(lines[1 - strided], gpu, choices);
  std::array<Tile, 2> tiles;
  tiles[strided] = candidates(lines[strided], gpu, choices).front();
  const auto row_tile = std::find_if(row_tiles.begin(), row_tiles.end(), [&](const Tile& tile) {
    return tile.threads() == tiles[strided].threads() &&
           (tile.resident_blocks >= tiles[strided].resident_blocks || row_tiles.size() == 1);
  });
  if (row_tile == row_tiles.end()) return false;
  tiles[1 - strided] = *row_tile;

  Schedule joined = schedule;
  const int lead = choices.plane_lead.value_or(model_lead(schedule.arrays[first + 1], gpu, lines, tiles));
  joined.operations[first].lead_planes = lead;
  if (lead == 0 || !can_place(joined)) return false;
  for (int half = 0; half < 2; ++half) joined.operations[first + half].tile = tiles[half];
  schedule = std::move(joined);
  choices.plane_lead = lead;
  return true;
}

}  // namespace

void choose_tiles(Schedule& schedule, const Gpu& gpu, Choices& choices) {
  if (choices.plane_lead > kLongestLead || choices.plane_lead.value_or(0) < 0) {
    fail<BadRequest>("the plane lead is {}; it must be from 0 to {}", *choices.plane_lead, kLongestLead);
  }
  for (int index = 0; index < count(schedule.operations); ++index) {
    if (generated_transform(schedule.operations[index]) == nullptr) continue;
    if (try_join(schedule, index, gpu, choices)) {
      ++index;
    } else {
      schedule.operations[index].tile = candidates(lines_of(schedule.sweep_form(index)), gpu, choices).at(0);
    }
  }
  for (const Operation& operation : schedule.operations) {
    if (const Transform* transform = generated_transform(operation))
      choices.tiles[tile_key(*transform)] = operation.tile;
  }
  choices.plane_lead = choices.plane_lead.value_or(0);
}

void require_tiles_used(std::span<const Schedule> schedules, const Choices& choices) {
  std::map<std::string, Tile> unused = choices.tiles;
  for (const Schedule& schedule : schedules) {
    for (const Operation& operation : schedule.operations) {
      if (const Transform* transform = generated_transform(operation)) unused.erase(tile_key(*transform));
    }
  }
  if (unused.empty()) return;
  fail<BadRequest>("the choices have a tile '{}', which is no generated axis; tiles are named like 'forward.0'",
                   unused.begin()->first);
}

}  // namespace wefft
