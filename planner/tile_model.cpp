#include "planner/tile_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "planner/names.hpp"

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

// Descending radices, in at most `stages` stages.
void factorize(int length, int stages, std::vector<int>& radices, std::vector<std::vector<int>>& found) {
  if (length == 1) found.push_back(radices.empty() ? std::vector{1} : radices);
  if (length == 1 || stages == 0) return;
  for (int radix = radices.empty() ? kLargestRadix : radices.back(); radix > 1; --radix) {
    if (length % radix != 0) continue;
    radices.push_back(radix);
    factorize(length / radix, stages - 1, radices, found);
    radices.pop_back();
  }
}

// With the fewest stages, or one more.
std::vector<std::vector<int>> factorizations(int length) {
  std::vector<int> radices;
  std::vector<std::vector<int>> found;
  int stages = 0;
  while (found.empty()) factorize(length, ++stages, radices, found);
  found.clear();
  factorize(length, stages + 1, radices, found);
  return found;
}

int registers_needed(const Lines& lines, const Tile& tile) {
  const int words = static_cast<int>(lines.point_bytes() / 4);
  const int data = points_per_thread(lines, tile) * tile.vector_width * words;
  return data + data / 8 + 20 + 2 * words;
}

int blocks_that_fit(const Lines& lines, const Tile& tile, const Gpu& gpu) {
  const Index threads = round_up(tile.threads(), kWarp);
  const Index registers = round_up(std::min(registers_needed(lines, tile), kMostRegisters), 8);
  const Index shared = shared_layout(lines, tile).bytes + (gpu.arch >= 80 ? kReservedSharedBytes : 0);
  // Each of a multiprocessor's four schedulers has its own quarter of the registers.
  const Index warps = gpu.registers_per_multiprocessor / 4 / (registers * kWarp) * 4;
  return static_cast<int>(
      std::min<Index>({gpu.blocks_per_multiprocessor, gpu.threads_per_multiprocessor / threads, warps * kWarp / threads,
                       gpu.shared_bytes_per_multiprocessor / std::max<Index>(shared, 1)}));
}

// Modelled time, where 1 is a plain copy.
double tile_cost(const Lines& lines, const Tile& tile, const Gpu& gpu) {
  const auto length = static_cast<double>(lines.transform.complex_length());
  const auto point_bytes = static_cast<double>(lines.point_bytes());
  const int fitting = blocks_that_fit(lines, tile, gpu);
  const int resident = std::max(1, fitting);
  double cost = 1;

  const int shortest_run = std::min<int>(tile.threads_per_line, static_cast<int>(length) / tile.radices.front());
  const double run_bytes = point_bytes * (lines.contiguous ? shortest_run : tile.lines);
  cost += std::max(0.0, 128 / run_bytes - 1) * (lines.contiguous ? 0.03 : 0.12) + 4 / std::min(run_bytes, 256.0);

  double slots = 0;
  for (int radix : tile.radices) {
    slots += static_cast<double>(ceil_div(static_cast<Index>(length) / radix, tile.threads_per_line)) * radix *
             tile.threads_per_line / length;
  }
  cost += 0.02 * slots * static_cast<double>(round_up(tile.threads(), kWarp)) / tile.threads();
  cost += 0.08 / (resident * resident);
  cost += 0.1 * std::max(0.0, 65536 / (resident * tile.lines * length * point_bytes) - 1);
  cost += 0.03 * std::max(0.0, 512.0 / (resident * tile.threads()) - 1) +
          std::abs(std::log2(tile.threads() / 256.0)) * 0.003;
  if (fitting == 0 || registers_needed(lines, tile) > kMostRegisters) cost += 1;
  if (!tile.padded) cost += 0.5;

  const auto blocks = static_cast<double>(ceil_div(lines.count, tile.lines));
  return cost + 0.05 * std::max(0.0, gpu.multiprocessors / blocks - 1) / std::max(1.0, gpu.multiprocessors / 16.0);
}

}  // namespace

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
  if (tile.radices.empty() || length != lines.transform.complex_length() ||
      (length > 1 && std::count(tile.radices.begin(), tile.radices.end(), 1) > 0)) {
    return fmt::format("its radices must be above 1 and multiply to {}", lines.transform.complex_length());
  }
  if (tile.vector_width != 1 && tile.vector_width != lines.widest_vector) {
    return fmt::format("the widest vector that these arrays allow is {}", lines.widest_vector);
  }
  if (tile.lines < 1 || tile.lines % tile.vector_width != 0) return "its lines must be a multiple of its vector width";
  if (tile.threads_per_line < 1 || Index{tile.threads_per_line} * (tile.lines / tile.vector_width) > kMostThreads) {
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
  std::vector<std::pair<double, Tile>> scored;
  for (const std::vector<int>& radices : factorizations(length)) {
    std::set<int> thread_counts;
    for (int radix : radices) {
      for (int rounds : {1, 2, 3, 4}) thread_counts.insert(static_cast<int>(ceil_div(length / radix, rounds)));
    }
    for (int threads : thread_counts) {
      for (int width : std::set{1, lines.widest_vector}) {
        for (int lines_in_block = width; threads * lines_in_block <= kMostThreads * width; lines_in_block *= 2) {
          Tile tile{radices, threads, lines_in_block, width};
          tile.padded = shared_layout(lines, tile).bytes <= gpu.shared_bytes_per_block;
          if (shared_layout(lines, tile).bytes > gpu.shared_bytes_per_block) break;
          if (points_per_thread(lines, tile) > kMostPointsPerThread) break;
          tile.resident_blocks = std::max(1, blocks_that_fit(lines, tile, gpu));
          scored.emplace_back(tile_cost(lines, tile, gpu), std::move(tile));
        }
      }
    }
  }
  std::stable_sort(scored.begin(), scored.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<Tile> tiles;
  tiles.reserve(scored.size());
  for (auto& entry : scored) tiles.push_back(std::move(entry.second));
  return tiles;
}

}  // namespace wefft
