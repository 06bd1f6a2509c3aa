#include "planner/passes/tiling.hpp"

#include <algorithm>
#include <set>

#include "planner/base/fail.hpp"
#include "planner/base/remembered.hpp"
#include "planner/ir/brick_model.hpp"
#include "planner/ir/operator_sweeps.hpp"
#include "planner/ir/radices.hpp"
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

bool has_fast_memory(const Gpu& gpu) {
  return gpu.memory_bytes_per_s > gpu.multiprocessors * kFastMemoryPerMultiprocessor;
}

// The tile that the choices fix for some lines or a brick, or null.
template <class Points>
const Tile* given_tile(const Points& points, const std::string& key, const Gpu& gpu, const Choices& choices) {
  const auto given = choices.tiles.find(key);
  if (given == choices.tiles.end()) return nullptr;
  const std::string fault = tile_fault(points, given->second, gpu);
  if (!fault.empty()) fail<BadRequest>("the tile '{}' of the choices cannot run: {}", key, fault);
  return &given->second;
}

// Lists the best tile first, or only the one that the choices fix.
std::vector<Tile> candidates(const Lines& lines, const Gpu& gpu, const Choices& choices) {
  const Tile* given = given_tile(lines, tile_key(lines.transform), gpu, choices);
  return given != nullptr ? std::vector{*given} : ranked_tiles(lines, gpu);
}

Tile tile_for(const Sweep& sweep, const Gpu& gpu, const Choices& choices) {
  const std::string key = tile_key(sweep.body);
  if (!has_legs(sweep.body)) {
    const Lines lines = lines_of(sweep);
    const Tile* given = given_tile(lines, key, gpu, choices);
    return given != nullptr ? *given : best_tile(lines, gpu);
  }
  const Brick brick = brick_of(sweep);
  if (const Tile* given = given_tile(brick, key, gpu, choices)) return *given;
  if (const std::optional<Tile> best = best_tile(brick, gpu)) return *best;
  fail<BadRequest>("the factors of the kernel '{}' do not fit on this GPU together", key);
}

void require_room_for_bins(const Apply& apply, const Gpu& gpu) {
  const Index bytes = Reductions(apply).bin_numbers * Index{sizeof(double)};
  if (bytes <= gpu.shared_bytes_per_block) return;
  fail<OverLimit>(
      "the bins of the operator '{}' take {}, and a block has {} of shared memory; make fewer, or two plans",
      apply.name(), readable_bytes(bytes), readable_bytes(gpu.shared_bytes_per_block));
}

std::string factor_name(const Transform& transform) {
  return fmt::to_string(transform.dim - 1) + (transform.factor ? fmt::format("/{}", transform.factor->number) : "");
}

// Whether this node and the next transform the two fastest dimensions of the local array between them.
bool spans_planes(const Schedule& schedule, int first) {
  if (!schedule.feeds_next(first) || schedule.redistributes(first) || schedule.nodes[first + 1].pulls()) return false;
  for (int node : {first, first + 1}) {
    const auto* transform = schedule.nodes[node].in_body<Transform>();
    // Arithmetic bounds a convolution, so L2 would gain it nothing.
    if (transform == nullptr || transform->factor || !is_smooth(transform->length) || schedule.is_sliced(node))
      return false;
  }
  if (!schedule.output(first).spare.empty()) return false;
  const Transform* a = schedule.nodes[first].generated_transform();
  const Transform* b = schedule.nodes[first + 1].generated_transform();
  const Order order = schedule.output(first).effective_order();
  return order.size() > 2 && schedule.output(first).capacities.empty() &&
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
  if (has_fast_memory(gpu)) return plane_bytes <= gpu.l2_bytes / (is_real ? 64 : 12);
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

// The lines of this node and the next, if they should be a plane kernel.
std::optional<std::array<Lines, 2>> plane_lines(const Schedule& schedule, int first, const Gpu& gpu,
                                                const Choices& choices) {
  if (choices.plane_lead == 0 || !spans_planes(schedule, first)) return {};
  const std::array lines{lines_of(typical_sweep(schedule, first, gpu)),
                         lines_of(typical_sweep(schedule, first + 1, gpu))};
  const auto fits = [&](const Lines& half) {
    const auto given = choices.tiles.find(tile_key(half.transform));
    return fits_block(half.transform, half.precision, gpu) && (given == choices.tiles.end() || !given->second.looped);
  };
  if (!std::ranges::all_of(lines, fits)) return {};
  if (lines[0].contiguous == lines[1].contiguous || lines[0].turns() || lines[1].turns()) return {};
  if (!choices.plane_lead && !planes_pay(schedule, first, lines, gpu)) return {};
  return lines;
}

bool try_join(Schedule& schedule, int first, const Gpu& gpu, Choices& choices) {
  const std::optional<std::array<Lines, 2>> found = plane_lines(schedule, first, gpu, choices);
  if (!found) return false;
  const std::array<Lines, 2>& lines = *found;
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

std::optional<double> plane_passes(const Schedule& schedule, int first, const Gpu& gpu, const Choices& choices) {
  const std::optional<std::array<Lines, 2>> lines = plane_lines(schedule, first, gpu, choices);
  if (!lines) return {};
  const auto real = std::ranges::find_if(*lines, [](const Lines& half) { return half.transform.is_real; });
  // These are from timings on an H100.
  double passes = 1.33;
  if (real != lines->end()) {
    const bool is_single = real->precision == f32;
    passes = (is_single ? 1.62 : 1.51) + (real->transform.direction == Direction::backward ? 0.15 : 0);
    if (real->transform.length % 2 != 0) passes *= is_single ? 1.5 : 1.15;
  }
  const auto plane_bytes = static_cast<double>(bytes_of_plane(schedule.output(first), *lines));
  return passes + 1.7 * plane_bytes / static_cast<double>(gpu.l2_bytes) + (has_fast_memory(gpu) ? 0.25 : 0);
}

std::string direction_key(const Transform& transform) {
  const bool forward = (transform.direction == Direction::forward) != transform.is_reversed;
  return fmt::format("{}{}", transform.stage ? fmt::format("{}:", *transform.stage) : "",
                     name_of(forward ? Direction::forward : Direction::backward));
}

std::string tile_key(const Transform& transform) { return direction_key(transform) + "." + factor_name(transform); }

std::string tile_key(const Body& body) {
  std::string key;
  for (const Transform& transform : transforms_of(body))
    key += key.empty() ? tile_key(transform) : "+" + factor_name(transform);
  return key;
}

void choose_tiles(Schedule& schedule, const Gpu& gpu, Choices& choices) {
  if (choices.plane_lead > kLongestLead || choices.plane_lead.value_or(0) < 0) {
    fail<BadRequest>("the plane lead is {}; it must be from 0 to {}", *choices.plane_lead, kLongestLead);
  }
  for (int index = 0; index < count(schedule.nodes); ++index) {
    Node& node = schedule.nodes[index];
    if (const auto* apply = node.in_body<Apply>(); apply != nullptr && apply->takes_lines())
      node.as<KernelNode>()->tile = line_operator_tile(*apply, gpu);
    if (node.has_operators()) require_room_for_bins(*node.in_body<Apply>(), gpu);
    if (node.generated_transform() == nullptr) continue;
    if (try_join(schedule, index, gpu, choices)) {
      ++index;
    } else {
      node.as<KernelNode>()->tile = tile_for(typical_sweep(schedule, index, gpu), gpu, choices);
    }
  }
  for (const Node& node : schedule.nodes) {
    if (node.generated_transform() != nullptr)
      choices.tiles[tile_key(node.as<KernelNode>()->body)] = node.as<KernelNode>()->tile;
  }
  choices.plane_lead = choices.plane_lead.value_or(0);
}

}  // namespace wefft
