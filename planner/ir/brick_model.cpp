#include "planner/ir/brick_model.hpp"

#include <fmt/core.h>

#include <bit>
#include <limits>
#include <map>
#include <numeric>

#include "planner/base/remembered.hpp"
#include "planner/ir/block_work.hpp"
#include "planner/ir/occupancy.hpp"
#include "planner/ir/radices.hpp"
#include "planner/ir/tile_model.hpp"

namespace wefft {
namespace {

constexpr Index kShortestBrickRun = 64;
constexpr int kWidestBrick = 256;

// A little over half of a multiprocessor's registers can hold points.
Index most_bytes_on_chip(const Gpu& gpu) { return Index{5} * gpu.registers_per_multiprocessor / 2; }

int likely_resident(double block_bytes, double shared_bytes, const Gpu& gpu) {
  constexpr double kEnoughBlocks = 4;
  // Shared memory also has gaps, and a part for the system.
  const double in_shared = 0.875 * static_cast<double>(gpu.shared_bytes_per_multiprocessor) / shared_bytes;
  return static_cast<int>(
      std::min({kEnoughBlocks, static_cast<double>(most_bytes_on_chip(gpu)) / block_bytes, in_shared}));
}

double bytes_of_array(const Brick& brick) {
  return static_cast<double>(brick.count) * static_cast<double>(brick.points() * brick.point_bytes());
}

void add_transform(const Transform& transform, BlockWork& work) {
  if (transform.factor && transform.factor->done > 1) ++work.twiddles;
  if (transform.is_real) (transform.length % 2 == 0 ? work.is_even_real : work.is_odd_real) = true;
}

// All that follows from the sizes alone.
BlockWork outline_work(const Brick& brick, int width, int blocks) {
  const auto point_bytes = static_cast<double>(brick.point_bytes());
  const auto points = static_cast<double>(brick.points());
  BlockWork work{bytes_of_array(brick), points * point_bytes * width / blocks, blocks};
  for (const Brick::Leg& leg : brick.legs) add_transform(leg.lines.transform, work);
  if (!brick.is_strided()) return work;
  const double element_bytes = point_bytes / (work.is_even_real || work.is_odd_real ? 2 : 1);
  work.run_bytes = static_cast<double>(std::min<Index>(width, brick.neighbours)) * element_bytes;
  const auto run_of = [&](int leg) {
    // Lines are cut after each brick's width, and after each block's share.
    const Index share = ceil_div(line_step(brick, -1, leg, width), blocks);
    const auto cuts = static_cast<double>(width + share - std::gcd(share, width));
    return std::min(work.run_bytes, static_cast<double>(width * share) / cuts * element_bytes);
  };
  work.loaded_run_bytes = run_of(0);
  work.stored_run_bytes = run_of(brick.across() - 1);
  work.runs = points;
  work.stride_bytes = static_cast<double>(brick.neighbours) * point_bytes;
  work.is_ragged = brick.neighbours * brick.point_bytes() % kSectorBytes != 0;
  return work;
}

// Guesses the radix steps of a smooth length, which are shorter in an array that has too few points for long ones.
void add_likely_steps(int length, const Gpu& gpu, BlockWork& work) {
  constexpr double kWithIdleThreads = 1.1;
  const int points = work.stays_in_l2(gpu) ? 12 : 32;
  const int steps = std::max(1, static_cast<int>(std::ceil(std::log2(length) / std::log2(points) - 1e-9)));
  const double instructions = step_instructions(length) + (steps - 1) * step_instructions(1);
  work.radix_steps += steps;
  work.instructions += instructions * (std::has_single_bit(static_cast<unsigned>(length)) ? 1 : kWithIdleThreads);
  work.thread_instructions += instructions * points;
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
    // Operators load their ports for a good part of a thread's points at once.
    const bool loads_ports = brick.passes_of_ports > 0 && leg + 1 == brick.across();
    const auto words = static_cast<int>(points_per_thread(tile) * tile.vector_width * brick.point_bytes() / 4);
    most = std::max(most, registers_needed(brick.legs[leg].lines, tile) + (loads_ports ? words / 3 : 0));
  }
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

// How much of the brick's points are in memory on one side. Padding is not, so the rows of that side matter less.
double unpadded_share(const Brick& brick, Index Brick::Leg::*side) {
  double share = 1;
  for (const Brick::Leg& leg : brick.legs) {
    const Index whole = leg.lines.transform.length / (leg.lines.transform.is_real ? 2 : 1);
    share *= std::min(1.0, static_cast<double>(leg.*side) / static_cast<double>(whole));
  }
  return share;
}

BlockWork work_of(const Brick& brick, const Tile& tile, const BrickLayout& layout) {
  BlockWork work = outline_work(brick, tile.lines, tile.blocks);
  work.resident = tile.resident_blocks;
  work.prefetches = tile.prefetch > 0;
  const double block_points = work.block_bytes / static_cast<double>(brick.point_bytes());
  for (int leg = 0; leg < brick.across(); ++leg) {
    const LegLayout& own = layout.legs[leg];
    for (int radix : own.tile.radices) {
      const Index slots = radix * ceil_div(own.tile.radix_product() / radix, own.tile.threads_per_line) * own.rounds;
      const double instructions = step_instructions(radix) * static_cast<double>(slots);
      work.thread_instructions += instructions;
      work.instructions += instructions * static_cast<double>(round_up(own.tile.threads(), kWarp)) / block_points;
      ++work.radix_steps;
    }
    if (own.receives_from_cluster) ++work.cluster_exchanges;
    if (brick.is_strided() || (leg > 0 && leg + 1 < brick.across())) continue;
    const Index run = brick.legs[leg].lines.contiguous ? own.tile.threads_per_line : own.block_lines;
    const Index run_bytes = run * brick.point_bytes();
    const double share = unpadded_share(brick, leg == 0 ? &Brick::Leg::loaded : &Brick::Leg::stored);
    work.short_rows += share * shortfall(static_cast<double>(run_bytes), kBankRowBytes);
    if (run_bytes < kBankRowBytes && run_bytes % kSectorBytes != 0 && (leg > 0 || run_bytes > kSectorBytes))
      work.ragged_rows += share;
  }
  if (!brick.passes_of_ports) return work;
  work.passes_of_ports = *brick.passes_of_ports;
  for (int* twice : {&work.radix_steps, &work.twiddles, &work.cluster_exchanges}) *twice *= 2;
  for (double* twice : {&work.instructions, &work.thread_instructions}) *twice *= 2;
  return work;
}

}  // namespace

double brick_passes(const Brick& brick, const Tile& tile, const Gpu& gpu) {
  return passes_of(work_of(brick, tile, brick_layout(brick, tile)), gpu);
}

double rough_passes(const Brick& brick, const Gpu& gpu) {
  double least = std::numeric_limits<double>::infinity();
  for (int width : widths_of(brick)) {
    for (int blocks = 1; blocks <= most_cluster_blocks(gpu); blocks *= 2) {
      BlockWork work = outline_work(brick, width, blocks);
      const double held_bytes = work.block_bytes * (brick.legs.front().keeps_scratch(blocks > 1) ? 2 : 1);
      work.resident = likely_resident(work.block_bytes, held_bytes, gpu);
      if (work.resident == 0) continue;
      work.prefetches = true;
      work.cluster_exchanges = blocks > 1 ? 1 : 0;
      for (const Brick::Leg& leg : brick.legs) {
        const auto length = static_cast<int>(leg.lines.transform.complex_length());
        add_likely_steps(length, gpu, work);
        if (leg.lines.contiguous)
          work.short_rows += shortfall(length * static_cast<double>(brick.point_bytes()) / 16, kBankRowBytes);
      }
      least = std::min(least, passes_of(work, gpu));
    }
  }
  return least;
}

double rough_passes(const LoneLines& lines, const Gpu& gpu) {
  const Transform& transform = lines.transform;
  const int length = radix_products(transform).front();
  const auto point_bytes = static_cast<double>(lines.point_bytes);
  BlockWork work{lines.array_bytes};
  add_transform(transform, work);
  const int ffts = length != transform.complex_length() || transform.filters() ? 2 : 1;
  for (int fft = 0; fft < ffts; ++fft) add_likely_steps(length, gpu, work);
  const double padding = length / static_cast<double>(transform.complex_length());
  work.instructions *= padding;
  work.runs = length;
  work.stride_bytes = static_cast<double>(lines.neighbours) * point_bytes;
  work.is_ragged = lines.neighbours * lines.point_bytes % kSectorBytes != 0;
  double least = std::numeric_limits<double>::infinity();
  for (int width = 1; width <= kWidestBrick; width *= 2) {
    const double bytes = width * length * point_bytes;
    if (bytes > static_cast<double>(gpu.shared_bytes_per_block)) break;
    work.block_bytes = bytes / padding;
    work.resident = std::max(1, likely_resident(bytes, bytes, gpu));
    const double run = static_cast<double>(std::min<Index>(width, lines.neighbours)) * point_bytes;
    work.run_bytes = work.loaded_run_bytes = work.stored_run_bytes = transform.is_real ? run / 2 : run;
    // Points that overflow the registers are spilled.
    least = std::min(least, passes_of(work, gpu) * (bytes > static_cast<double>(most_bytes_on_chip(gpu)) ? 1.4 : 1));
  }
  // A lone transform gets its tile from a model of large arrays, and so is slower than it could be in a small one.
  return least * (work.stays_in_l2(gpu) ? 1.2 : 1);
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
        Tile early = tile;
        if (ceil_div(brick.count, width) > wave) early.prefetch = static_cast<int>(ceil_div(wave, 2));
        const double plain_passes = passes_of(work_of(brick, tile, layout), gpu);
        const double early_passes = passes_of(work_of(brick, early, layout), gpu);
        by_cost.emplace(std::min(early_passes, plain_passes), early_passes <= plain_passes ? early : tile);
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
  if (std::string fault = radices_fault(tile); !fault.empty()) return fault;
  if (tile.vector_width != 1 || tile.fields != 1 || tile.looped)
    return "a kernel with several factors has no vectors, fields or loops";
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
