#include "planner/passes/tiling.hpp"

#include <algorithm>
#include <set>

#include "planner/base/fail.hpp"
#include "planner/base/remembered.hpp"
#include "planner/ir/operator_sweeps.hpp"
#include "planner/ir/tile_model.hpp"
#include "planner/passes/allocator.hpp"
#include "planner/passes/size_class.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

constexpr int kLongestLead = 4096;
// A smaller plane would not fill its tiles.
constexpr Index kSmallestPlaneBytes = Index{64} << 10;
// L2's bandwidth grows with the multiprocessors. For each, an H100's memory gives 25 GB/s and an H200's 36.
constexpr Index kFastMemoryPerMultiprocessor = 30 * kGigabyte;

// Lists the best tile first, or only the one that the choices fix.
std::vector<Tile> candidates(const Lines& lines, const Gpu& gpu, const Choices& choices) {
  const auto given = choices.tiles.find(tile_key(lines.transform));
  if (given == choices.tiles.end()) return ranked_tiles(lines, gpu);
  const std::string fault = tile_fault(lines, given->second, gpu);
  if (!fault.empty()) fail<BadRequest>("the tile '{}' of the choices cannot run: {}", given->first, fault);
  return {given->second};
}

// Whether this node and the next transform the two fastest dimensions of the local array between them.
bool spans_planes(const Schedule& schedule, int first) {
  if (!schedule.feeds_next(first) || schedule.redistributes(first) || schedule.nodes[first + 1].pulls()) return false;
  for (int node : {first, first + 1}) {
    if (schedule.nodes[node].in_body<Apply>() != nullptr || schedule.is_sliced(node)) return false;
  }
  if (!schedule.output(first).spare.empty()) return false;
  const Transform* a = schedule.nodes[first].generated_transform();
  const Transform* b = schedule.nodes[first + 1].generated_transform();
  const Order order = schedule.output(first).effective_order();
  return a != nullptr && b != nullptr && order.size() > 2 && schedule.output(first).capacities.empty() &&
         std::set{a->dim, b->dim} == std::set(order.end() - 2, order.end());
}

Index bytes_of_plane(const DistributedArray& between, const std::array<Lines, 2>& lines) {
  return between.shape[lines[0].transform.dim] * between.shape[lines[1].transform.dim] * between.element.bytes();
}

// Whether L2 can carry the planes, and the array is large enough for that to matter.
bool planes_pay(const Schedule& schedule, int first, const std::array<Lines, 2>& lines, const Gpu& gpu) {
  const DistributedArray& between = schedule.output(first);
  const Index plane_bytes = bytes_of_plane(between, lines);
  if (plane_bytes < kSmallestPlaneBytes || !is_large(schedule, gpu)) return false;
  // Rows of n/2 + 1 points are out of line and take more of L2's bandwidth, which is what bounds a plane kernel.
  const bool is_real = lines[0].transform.is_real || lines[1].transform.is_real;
  if (gpu.memory_bytes_per_s > gpu.multiprocessors * kFastMemoryPerMultiprocessor)
    return plane_bytes <= gpu.l2_bytes / (is_real ? 64 : 12);
  return plane_bytes <= gpu.l2_bytes / (is_real ? 10 : 5);
}

// One block size serves both halves.
std::optional<std::array<Tile, 2>> best_pair(const std::array<Lines, 2>& lines, const Gpu& gpu,
                                             const Choices& choices) {
  std::array lists{candidates(lines[0], gpu, choices), candidates(lines[1], gpu, choices)};
  // Of each block size and residency, only the best tile can be in the best pair.
  for (std::vector<Tile>& list : lists) {
    std::set<std::pair<int, int>> seen;
    std::erase_if(list, [&](const Tile& tile) { return !seen.insert({tile.threads(), tile.resident_blocks}).second; });
  }
  std::map<double, std::array<Tile, 2>> by_cost;
  for (const Tile& a : lists[0]) {
    for (const Tile& b : lists[1]) {
      if (a.threads() == b.threads()) by_cost.emplace(plane_cost(lines, {a, b}, gpu), std::array{a, b});
    }
  }
  return by_cost.empty() ? std::nullopt : std::optional(by_cost.begin()->second);
}

// The lead covers twice the blocks that run at once, so that a plane's first tiles have finished when its second ones
// start; but the planes between the two must stay in L2, of which they get about a quarter.
int model_lead(const DistributedArray& between, const Gpu& gpu, const std::array<Lines, 2>& lines,
               const std::array<Tile, 2>& tiles) {
  const Extents& shape = between.shape;
  const Index in_l2 = std::max<Index>(2, gpu.l2_bytes / 4 / bytes_of_plane(between, lines));
  const Index tiles_per_round =
      ceil_div(shape[lines[1].transform.dim], tiles[0].lines) + ceil_div(shape[lines[0].transform.dim], tiles[1].lines);
  const Index running = Index{gpu.multiprocessors} * std::min(tiles[0].resident_blocks, tiles[1].resident_blocks);
  return static_cast<int>(std::min<Index>({ceil_div(2 * running, tiles_per_round), in_l2, kLongestLead}));
}

bool try_join(Schedule& schedule, int first, const Gpu& gpu, Choices& choices) {
  if (choices.plane_lead == 0 || !spans_planes(schedule, first)) return false;
  const std::array lines{typical_lines(schedule, first, gpu), typical_lines(schedule, first + 1, gpu)};
  if (lines[0].contiguous == lines[1].contiguous || lines[0].turns() || lines[1].turns()) return false;
  if (!choices.plane_lead && !planes_pay(schedule, first, lines, gpu)) return false;
  const auto search = [&] { return best_pair(lines, gpu, choices); };
  const auto is_given = [&](const Lines& half) { return choices.tiles.contains(tile_key(half.transform)); };
  const std::optional<std::array<Tile, 2>> tiles =
      std::ranges::any_of(lines, is_given) ? search() : remembered(std::pair(lines, gpu), search);
  if (!tiles) return false;

  Schedule joined = schedule;
  const int lead = choices.plane_lead.value_or(model_lead(schedule.output(first), gpu, lines, *tiles));
  joined.nodes[first].as<KernelNode>()->lead_planes = lead;
  if (!can_place(joined)) return false;
  for (int half = 0; half < 2; ++half) joined.nodes[first + half].as<KernelNode>()->tile = (*tiles)[half];
  schedule = std::move(joined);
  choices.plane_lead = lead;
  return true;
}

}  // namespace

std::string tile_key(const Transform& transform) {
  const bool forward = (transform.direction == Direction::forward) != transform.is_reversed;
  return fmt::format("{}{}.{}", transform.stage ? fmt::format("{}:", *transform.stage) : "",
                     name_of(forward ? Direction::forward : Direction::backward), transform.dim - 1);
}

void choose_tiles(Schedule& schedule, const Gpu& gpu, Choices& choices) {
  if (choices.plane_lead > kLongestLead || choices.plane_lead.value_or(0) < 0) {
    fail<BadRequest>("the plane lead is {}; it must be from 0 to {}", *choices.plane_lead, kLongestLead);
  }
  for (int index = 0; index < count(schedule.nodes); ++index) {
    Node& node = schedule.nodes[index];
    if (const auto* apply = node.in_body<Apply>(); apply != nullptr && apply->takes_lines())
      node.as<KernelNode>()->tile = line_operator_tile(*apply, gpu);
    if (node.generated_transform() == nullptr) continue;
    if (try_join(schedule, index, gpu, choices)) {
      ++index;
    } else {
      const Lines lines = typical_lines(schedule, index, gpu);
      const bool is_given = choices.tiles.contains(tile_key(lines.transform));
      node.as<KernelNode>()->tile = is_given ? candidates(lines, gpu, choices).front() : best_tile(lines, gpu);
    }
  }
  for (const Node& node : schedule.nodes) {
    if (const Transform* transform = node.generated_transform())
      choices.tiles[tile_key(*transform)] = node.as<KernelNode>()->tile;
  }
  choices.plane_lead = choices.plane_lead.value_or(0);
}

}  // namespace wefft
