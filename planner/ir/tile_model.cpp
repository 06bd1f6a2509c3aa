#include "planner/ir/tile_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "planner/base/remembered.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

constexpr std::array kPrimes{2, 3, 5, 7, 11, 13};
constexpr int kLargestRadix = 32;
constexpr int kMostThreads = 1024;
constexpr int kMostRegisters = 255;
constexpr int kMostPointsPerThread = 128;
constexpr int kWarp = 32;
constexpr Index kReservedSharedBytes = 1024;

Index without_small_primes(Index length) {
  for (int prime : kPrimes) {
    while (length % prime == 0) length /= prime;
  }
  return length;
}

// Adds to `found` each way to continue the descending `radices` with at most `steps` more.
void factorize(int length, int steps, std::vector<int>& radices, std::vector<std::vector<int>>& found) {
  if (length == 1) found.push_back(radices.empty() ? std::vector{1} : radices);
  if (length == 1 || steps == 0) return;
  for (int radix = radices.empty() ? kLargestRadix : radices.back(); radix > 1; --radix) {
    if (length % radix != 0) continue;
    radices.push_back(radix);
    factorize(length / radix, steps - 1, radices, found);
    radices.pop_back();
  }
}

// Lists those with the fewest radix steps or one more, each with descending and with ascending radices.
std::vector<std::vector<int>> factorizations(int length) {
  std::vector<int> radices;
  std::vector<std::vector<int>> found;
  int steps = 0;
  while (found.empty()) factorize(length, ++steps, radices, found);
  found.clear();
  factorize(length, steps + 1, radices, found);
  for (int index = count(found) - 1; index >= 0; --index) {
    if (found[index].front() != found[index].back()) found.push_back({found[index].rbegin(), found[index].rend()});
  }
  return found;
}

int registers_needed(const Lines& lines, const Tile& tile) {
  const int words = static_cast<int>(lines.point_bytes() / 4);
  const int data = points_per_thread(lines, tile) * tile.vector_width * words;
  // A real transform also holds each point's mirror image for a while.
  return data + data / (lines.transform.is_real ? 3 : 8) + 20 + 2 * words;
}

// A c2r loads each point's mirror image too. Where addresses or operators take registers as well, a compiler that has
// no more than it needs waits for some loads before it starts others.
int registers_wanted(const Lines& lines, const Tile& tile) {
  const Transform& transform = lines.transform;
  const bool loads_mirrors =
      transform.direction == Direction::backward && transform.complex_length() < transform.length;
  if (!loads_mirrors || !(lines.cut || lines.held)) return registers_needed(lines, tile);
  const int words = static_cast<int>(lines.point_bytes() / 4);
  return 2 * points_per_thread(lines, tile) * words + 24 + 2 * words;
}

int blocks_that_fit(const Lines& lines, const Tile& tile, int registers_each, const Gpu& gpu) {
  const Index threads = round_up(tile.threads(), kWarp);
  const Index registers = round_up(std::min(registers_each, kMostRegisters), 8);
  const Index shared = shared_layout(lines, tile).bytes + (gpu.arch >= 80 ? kReservedSharedBytes : 0);
  // Each of a multiprocessor's four schedulers has its own quarter of the registers.
  const Index warps = gpu.registers_per_multiprocessor / 4 / (registers * kWarp) * 4;
  return static_cast<int>(
      std::min<Index>({gpu.blocks_per_multiprocessor, gpu.threads_per_multiprocessor / threads, warps * kWarp / threads,
                       gpu.shared_bytes_per_multiprocessor / std::max<Index>(shared, 1)}));
}

// The share of a radix step's thread slots that have no butterfly, over those that have one.
double idle_share(const Lines& lines, const Tile& tile) {
  const Index length = lines.transform.complex_length();
  Index slots = 0;
  for (int radix : tile.radices) slots += round_up(length / radix, tile.threads_per_line) * radix;
  const double warp_fill = static_cast<double>(round_up(tile.threads(), kWarp)) / tile.threads();
  return warp_fill * static_cast<double>(slots) / static_cast<double>(length * count(tile.radices)) - 1;
}

// How far `have` falls short of `want`, as a share of itself.
double shortfall(double have, double want) { return std::max(0.0, want / have - 1); }

constexpr double kFullRun = 256;

// What short runs of neighbouring addresses cost, across the lines and along them.
double strided_cost(const Lines& lines, const Tile& tile) {
  // With short strides, neighbouring blocks read the rest of the same pages at the same time.
  constexpr Index kShortStride = 2048;
  const auto element_bytes = static_cast<double>(lines.point_bytes()) / (lines.transform.is_real ? 2 : 1);
  const double run = std::min(tile.lines * element_bytes, kFullRun);
  return 0.06 * std::pow(128 / run, 1.5) - (lines.stride_bytes <= kShortStride && run <= 128 ? 0.02 : 0);
}

double row_cost(const Lines& lines, const Tile& tile) {
  const auto point_bytes = static_cast<double>(lines.point_bytes());
  const auto run_points = [&](int radix) {
    return static_cast<double>(std::min<Index>(tile.threads_per_line, lines.transform.complex_length() / radix));
  };
  const double loads =
      shortfall(run_points(tile.radices.front()) * point_bytes / (lines.loads_parts ? 2 : 1), kFullRun);
  const double stores = shortfall(run_points(tile.radices.back()) * point_bytes, kFullRun);
  if (!lines.transform.is_real) return 0.015 * (loads + stores);
  // Rows of n/2 + 1 points are out of line, so that each run of them touches one more sector.
  if (lines.transform.direction == Direction::backward) return 0.05 * loads + 0.015 * stores;
  return 0.05 * loads + 0.06 * shortfall(run_points(tile.radices.back()), kWarp);
}

// A lone block cannot load while it computes, so its arithmetic shows, the more so the fewer its warps.
double occupancy_cost(const Lines& lines, const Tile& tile, int resident, const Gpu& gpu) {
  constexpr double kEnoughThreads = 512;
  const int extra_steps = count(tile.radices) - 2;
  const double idle = idle_share(lines, tile);
  const double few_threads = shortfall(resident * tile.threads(), kEnoughThreads);
  const double cost = resident == 1
                          ? (lines.ragged ? 0.04 : 0.015) + 0.03 * extra_steps * kEnoughThreads / tile.threads() +
                                0.08 * idle + 0.03 * few_threads
                          : (lines.transform.is_real ? 0.05 : 0.008) * extra_steps + 0.05 * idle + 0.01 * few_threads;
  const double register_file_bytes = 4.0 * gpu.registers_per_multiprocessor;
  const auto tile_bytes =
      static_cast<double>(tile.lines * tile.fields * lines.transform.complex_length() * lines.point_bytes());
  // Small tiles keep too few bytes in flight, and large ones leave a longer tail.
  return cost + 0.15 * shortfall(resident * tile_bytes, 0.375 * register_file_bytes) +
         0.02 * tile_bytes / register_file_bytes;
}

// A block with operators computes far more for each byte, and waits at more barriers.
double operators_cost(const Lines& lines, const Tile& tile) {
  const HeldFields& held = lines.held.value();
  const auto slots = [&](int fields) { return static_cast<double>(round_up(fields, tile.fields)); };
  const double idle = (slots(held.before) + slots(held.after)) / (held.before + held.after) - 1;
  const int resident = tile.resident_blocks;
  return 0.5 * idle + 0.08 * (count(tile.radices) - 2) + 0.3 / (resident * resident) +
         0.15 * shortfall(resident * tile.threads(), 512) + 0.15 * shortfall(16, points_per_thread(lines, tile));
}

std::set<int> field_counts(const Lines& lines) {
  std::set<int> counts{1};
  for (int rounds = 1; lines.held && rounds < lines.held->most(); ++rounds) {
    counts.insert(static_cast<int>(ceil_div(lines.held->most(), rounds)));
  }
  return counts;
}

}  // namespace

double tile_cost(const Lines& lines, const Tile& tile, const Gpu& gpu) {
  const int resident = tile.resident_blocks;
  double cost = (lines.is_strided() ? strided_cost(lines, tile) : 0) + (lines.has_rows() ? row_cost(lines, tile) : 0) +
                occupancy_cost(lines, tile, resident, gpu);
  if (lines.has_rows()) cost += 0.05 / resident;
  if (lines.held) cost += operators_cost(lines, tile);
  // A thread with very many points waits long for its last load.
  cost += 0.15 * shortfall(32, points_per_thread(lines, tile) * tile.vector_width);
  // Other things being equal, the radices should be alike, and the largest first.
  cost += 1e-4 * *std::ranges::max_element(tile.radices) + (tile.radices.front() < tile.radices.back() ? 1e-3 : 0);
  if (!tile.padded) cost += 0.5;
  const int registers = registers_needed(lines, tile);
  if (blocks_that_fit(lines, tile, registers, gpu) == 0 || registers > kMostRegisters) cost += 1;
  // A small array is done in one wave, whose length is that of a thread's work, and must reach every multiprocessor.
  const auto array_bytes = static_cast<double>(lines.count * lines.transform.complex_length() * lines.point_bytes());
  cost += 0.002 * points_per_thread(lines, tile) * tile.vector_width *
          std::min(1.0, gpu.multiprocessors * 16384.0 / array_bytes);
  const auto blocks = static_cast<double>(ceil_div(lines.count, tile.lines));
  return cost + 0.05 * std::min(shortfall(blocks, gpu.multiprocessors), 4.0);
}

double plane_cost(const std::array<Lines, 2>& lines, std::array<Tile, 2> tiles, const Gpu& gpu) {
  const int resident = std::min(tiles[0].resident_blocks, tiles[1].resident_blocks);
  // A plane kernel does twice the work for each byte, and its blocks wait for counters, so it needs more to switch to.
  double cost = 0.35 / (resident * resident) + 0.15 * shortfall(resident * tiles[0].threads(), 512);
  for (int half = 0; half < 2; ++half) {
    tiles[half].resident_blocks = resident;
    cost += tile_cost(lines[half], tiles[half], gpu);
  }
  return cost;
}

std::string why_not_generated(const Transform& transform, Precision precision, const Gpu& gpu) {
  if (without_small_primes(transform.length) != 1) {
    return fmt::format("{} has a prime factor above {}", transform.length, kPrimes.back());
  }
  const Index bytes = transform.complex_length() * Element{precision, true}.bytes();
  if (bytes > gpu.shared_bytes_per_block) {
    return fmt::format("a line of {} points takes {}, and a block has {} of shared memory", transform.length,
                       readable_bytes(bytes), readable_bytes(gpu.shared_bytes_per_block));
  }
  return {};
}

std::string tile_fault(const Lines& lines, const Tile& tile, const Gpu& gpu) {
  Index length = 1;
  for (int radix : tile.radices) {
    if (radix < 1 || radix > kLargestRadix) return fmt::format("each radix must be from 1 to {}", kLargestRadix);
    length = std::min(length * radix, lines.transform.complex_length() + 1);
  }
  if (tile.radices.empty() || length != lines.transform.complex_length() || (length > 1 && contains(tile.radices, 1))) {
    return fmt::format("its radices must be above 1 and multiply to {}", lines.transform.complex_length());
  }
  if (tile.vector_width != 1 && tile.vector_width != lines.widest_vector) {
    return fmt::format("the widest vector that these arrays allow is {}", lines.widest_vector);
  }
  if (tile.lines < 1 || tile.lines % tile.vector_width != 0) return "its lines must be a multiple of its vector width";
  if (const int most = lines.held ? lines.held->most() : 1; tile.fields < 1 || tile.fields > most) {
    return fmt::format("it has {} field(s) to transform at once", most);
  }
  if (tile.threads_per_line < 1 ||
      Index{tile.threads_per_line} * (tile.lines / tile.vector_width) > kMostThreads / tile.fields) {
    return fmt::format("a block has 1 to {} threads", kMostThreads);
  }
  if (points_per_thread(lines, tile) > kMostPointsPerThread) {
    return fmt::format("a thread holds at most {} points", kMostPointsPerThread);
  }
  if (shared_layout(lines, tile).bytes > gpu.shared_bytes_per_block) {
    return fmt::format("a block has {} of shared memory", readable_bytes(gpu.shared_bytes_per_block));
  }
  if (tile.resident_blocks < 1 || tile.resident_blocks > gpu.blocks_per_multiprocessor ||
      tile.resident_blocks * round_up(tile.threads(), kWarp) > gpu.threads_per_multiprocessor) {
    return "its resident blocks do not fit on a multiprocessor";
  }
  return {};
}

std::vector<Tile> ranked_tiles(const Lines& lines, const Gpu& gpu) {
  const auto length = static_cast<int>(lines.transform.complex_length());
  std::multimap<double, Tile> by_cost;
  const auto add_all_sizes = [&](Tile smallest) {
    for (; smallest.threads() <= kMostThreads; smallest.lines *= 2) {
      Tile tile = smallest;
      tile.padded = shared_layout(lines, tile).bytes <= gpu.shared_bytes_per_block;
      if (shared_layout(lines, tile).bytes > gpu.shared_bytes_per_block) break;
      if (points_per_thread(lines, tile) > kMostPointsPerThread) break;
      tile.resident_blocks = std::max(1, blocks_that_fit(lines, tile, registers_needed(lines, tile), gpu));
      const double cost = tile_cost(lines, tile, gpu);
      tile.resident_blocks = std::max(1, blocks_that_fit(lines, tile, registers_wanted(lines, tile), gpu));
      by_cost.emplace(cost, std::move(tile));
    }
  };
  for (const std::vector<int>& radices : factorizations(length)) {
    std::set<int> thread_counts;
    for (int radix : radices) {
      for (int rounds : {1, 2, 3, 4}) thread_counts.insert(static_cast<int>(ceil_div(length / radix, rounds)));
    }
    for (int threads : thread_counts) {
      for (int width : std::set{1, lines.widest_vector}) {
        for (int fields : field_counts(lines)) add_all_sizes({radices, threads, width, width, 1, true, fields});
      }
    }
  }
  return in_order(std::move(by_cost));
}

Tile best_tile(const Lines& lines, const Gpu& gpu) {
  return remembered(std::pair(lines, gpu), [&] { return ranked_tiles(lines, gpu).at(0); });
}

}  // namespace wefft
