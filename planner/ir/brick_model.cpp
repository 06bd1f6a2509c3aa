#include "planner/ir/brick_model.hpp"

#include <fmt/core.h>

#include <limits>
#include <map>
#include <set>

#include "planner/base/remembered.hpp"
#include "planner/ir/occupancy.hpp"
#include "planner/ir/radices.hpp"
#include "planner/ir/tile_model.hpp"

namespace wefft {
namespace {

constexpr Index kShortestBrickRun = 64;
constexpr int kWidestBrick = 256;

// A little over half of a multiprocessor's registers can hold points.
Index most_bytes_on_chip(const Gpu& gpu) { return Index{5} * gpu.registers_per_multiprocessor / 2; }

double bytes_of_array(const Brick& brick) {
  return static_cast<double>(brick.count) * static_cast<double>(brick.points() * brick.point_bytes());
}

bool has_strided_reals(const Brick& brick) {
  return std::ranges::any_of(
      brick.legs, [](const Brick::Leg& leg) { return leg.lines.transform.is_real && !leg.lines.contiguous; });
}

double run_cost(const Brick& brick, int width) {
  if (!brick.is_strided()) return 0.02;
  const Index bytes = std::min<Index>(width, brick.neighbours) * brick.point_bytes();
  return short_run_cost(static_cast<double>(bytes) / (has_strided_reals(brick) ? 2 : 1));
}

// A cluster waits for its slowest block, and large ones leave some multiprocessors without work.
double cluster_cost(int blocks, int resident) {
  return blocks == 1 ? 0 : 0.04 + 0.01 * std::log2(blocks) + 0.012 * blocks / resident;
}

std::vector<int> widths_of(const Brick& brick) {
  std::vector<int> widths;
  const Index least = brick.is_strided() ? kShortestBrickRun / brick.point_bytes() : 1;
  for (Index width = least; width <= kWidestBrick && (width == least || width < 2 * brick.count); width *= 2)
    widths.push_back(static_cast<int>(width));
  return widths;
}

// The radices with the fewest steps and idle threads, if a thread holds at most so many points.
Tile leg_tile(int length, int most_points) {
  Tile best;
  double least = std::numeric_limits<double>::max();
  for (const std::vector<int>& radices : factorizations(length)) {
    Index threads = 1;
    for (int radix : radices) threads = std::max(threads, ceil_div(length / radix, std::max(1, most_points / radix)));
    const Tile tile{radices, static_cast<int>(threads)};
    double slots = 0;
    for (int radix : radices) slots += static_cast<double>(round_up(length / radix, threads) * radix) / length;
    const double cost = slots + 10.0 * std::max(0, points_per_thread(tile) - most_points) + 1e-3 * radices.front();
    if (radices.front() < radices.back() || cost >= least) continue;
    least = cost;
    best = tile;
  }
  return best;
}

int registers_needed(const Brick& brick, const BrickLayout& layout) {
  int most = 0;
  for (int leg = 0; leg < brick.across(); ++leg) {
    Tile tile = layout.legs[leg].tile;
    tile.vector_width = layout.legs[leg].rounds;
    most = std::max(most, registers_needed(brick.legs[leg].lines, tile));
  }
  return most;
}

int most_points_per_thread(const BrickLayout& layout) {
  int most = 0;
  for (const LegLayout& leg : layout.legs) most = std::max(most, leg.rounds * points_per_thread(leg.tile));
  return most;
}

// The tile in which a thread holds about so many points.
Tile tile_for(const Brick& brick, int width, int blocks, int points) {
  Tile tile{.radices = {}, .lines = width, .blocks = blocks};
  Index threads = 1;
  for (int leg = 0; leg < brick.across(); ++leg) {
    const Lines& lines = brick.legs[leg].lines;
    const auto length = static_cast<int>(lines.transform.complex_length());
    const Tile own = remembered(std::pair(length, points), [&] { return leg_tile(length, points); });
    tile.radices.insert(tile.radices.end(), own.radices.begin(), own.radices.end());
    const int rounds = own.radices.size() == 1 && !lines.shares_outputs ? std::max(1, points / length) : 1;
    const Index block_lines = ceil_div(line_step(brick, -1, leg, width), blocks);
    threads = std::max(threads, ceil_div(block_lines, rounds) * own.threads_per_line);
  }
  tile.threads_per_line = static_cast<int>(round_up(threads, std::max(kWarp, width)) / width);
  return tile;
}

double passes_with(const Brick& brick, const Tile& tile, const BrickLayout& layout, const Gpu& gpu) {
  const int resident = tile.resident_blocks;
  const double block_points = static_cast<double>(brick.points()) * tile.lines / tile.blocks;
  const double block_bytes = block_points * static_cast<double>(brick.point_bytes());
  double instructions = 0;
  double cost = run_cost(brick, tile.lines);
  for (int leg = 0; leg < brick.across(); ++leg) {
    const LegLayout& own = layout.legs[leg];
    const Lines& lines = brick.legs[leg].lines;
    const auto seats = static_cast<double>(round_up(own.tile.threads(), kWarp)) * own.rounds;
    for (int radix : own.tile.radices) {
      const Index slots = radix * ceil_div(own.tile.radix_product() / radix, own.tile.threads_per_line);
      instructions += step_instructions(radix) * seats * static_cast<double>(slots) / block_points;
    }
    if (lines.transform.is_real) instructions += step_instructions(2);
    if (own.receives_from_cluster) cost += cluster_cost(tile.blocks, resident);
    if (lines.contiguous && (leg == 0 || leg + 1 == brick.across()))
      cost += 0.02 * shortfall(static_cast<double>(own.tile.threads_per_line * brick.point_bytes()), kBankRowBytes);
  }
  cost += instructions * (0.001 + 0.0006 / resident);
  cost += 0.15 * shortfall(resident * block_bytes, 1.5 * gpu.registers_per_multiprocessor);
  cost += 0.04 * shortfall(resident * tile.threads(), 512);
  const double waves = underfill(block_bytes, bytes_of_array(brick), gpu);
  // A small array is done in one wave, whose length is that of a thread's work.
  return (1 + cost + (waves > 1 ? 0.02 * most_points_per_thread(layout) : 0)) * waves;
}

}  // namespace

double underfill(double block_bytes, double array_bytes, const Gpu& gpu) {
  // However little a block has, it waits for memory and for its barriers.
  constexpr double kLeastBlockBytes = 8 << 10;
  // A multiprocessor that works alone gets about twice its share of the bandwidth.
  return std::max(1.0, (block_bytes + kLeastBlockBytes) * gpu.multiprocessors / 2 / array_bytes);
}

double brick_passes(const Brick& brick, const Tile& tile, const Gpu& gpu) {
  return passes_with(brick, tile, brick_layout(brick, tile), gpu);
}

double rough_brick_passes(const Brick& brick, const Gpu& gpu) {
  double steps = 0;
  for (const Brick::Leg& leg : brick.legs) steps += std::ceil(std::log2(leg.lines.transform.complex_length()) / 4.5);
  const bool has_spare = brick.legs.front().lines.shares_outputs;
  const auto on_chip = static_cast<double>(
      std::min(most_bytes_on_chip(gpu), gpu.shared_bytes_per_multiprocessor * (has_spare ? 7 : 14) / 16));
  const auto bytes = static_cast<double>(brick.points() * brick.point_bytes());
  double least = std::numeric_limits<double>::infinity();
  for (int width : widths_of(brick)) {
    for (int blocks = 1; blocks <= most_cluster_blocks(gpu); blocks *= 2) {
      const double block_bytes = bytes * width / blocks;
      const int resident = static_cast<int>(std::min(4.0, on_chip / block_bytes));
      if (resident == 0) continue;
      const double cost = run_cost(brick, width) + cluster_cost(blocks, resident) + steps * (0.018 + 0.011 / resident);
      least = std::min(least, (1 + cost) * underfill(block_bytes, bytes_of_array(brick), gpu));
    }
  }
  return least;
}

std::vector<Tile> ranked_tiles(const Brick& brick, const Gpu& gpu) {
  std::multimap<double, Tile> by_cost;
  for (int width : widths_of(brick)) {
    for (int blocks = 1; blocks <= (width > 1 && !brick.is_strided() ? 1 : most_cluster_blocks(gpu)); blocks *= 2) {
      const Index block_points = ceil_div(brick.points() * width, blocks);
      if (block_points * brick.point_bytes() > most_bytes_on_chip(gpu)) continue;
      std::vector<Tile> tried;
      for (int points : {8, 12, 16, 24, 32}) {
        Tile tile = tile_for(brick, width, blocks, points);
        if (tile.threads() > kMostThreads || contains(tried, tile)) continue;
        const BrickLayout layout = brick_layout(brick, tried.emplace_back(tile));
        if (layout.legs.empty() || layout.shared_bytes > gpu.shared_bytes_per_block) continue;
        const int registers = registers_needed(brick, layout);
        tile.resident_blocks = blocks_that_fit(tile.threads(), registers, layout.shared_bytes, gpu);
        if (tile.resident_blocks == 0 || registers > kMostRegisters) continue;
        // Half a wave ahead, a tile arrives in L2 before its block starts, and is still there then.
        const Index wave = ceil_div(Index{gpu.multiprocessors} * tile.resident_blocks, blocks);
        if (ceil_div(brick.count, width) > wave) tile.prefetch = static_cast<int>(ceil_div(wave, 2));
        by_cost.emplace(passes_with(brick, tile, layout, gpu), std::move(tile));
      }
    }
  }
  return in_order(std::move(by_cost));
}

std::optional<Tile> best_tile(const Brick& brick, const Gpu& gpu) {
  return remembered(std::pair(brick, gpu), [&] {
    const std::vector<Tile> tiles = ranked_tiles(brick, gpu);
    return tiles.empty() ? std::nullopt : std::optional(tiles.front());
  });
}

std::string tile_fault(const Brick& brick, const Tile& tile, const Gpu& gpu) {
  if (std::string fault = radices_fault(tile.radices); !fault.empty()) return fault;
  if (tile.vector_width != 1 || tile.fields != 1) return "a kernel with several factors has no vectors and no fields";
  if (tile.blocks < 1 || tile.blocks > most_cluster_blocks(gpu))
    return fmt::format("a cluster has 1 to {} blocks on this GPU", most_cluster_blocks(gpu));
  if (tile.lines < 1 || tile.threads_per_line < 1 || Index{tile.threads_per_line} * tile.lines > kMostThreads)
    return fmt::format("a block has 1 to {} threads", kMostThreads);
  if (brick.points() > Index{kMostPointsPerThread} * tile.threads_per_line * tile.blocks)
    return fmt::format("a thread holds at most {} points", kMostPointsPerThread);
  const BrickLayout layout = brick_layout(brick, tile);
  if (layout.legs.empty()) return "its radices must make up one factor after another, and each line needs a thread";
  return residency_fault(tile, layout.shared_bytes, gpu);
}

}  // namespace wefft
