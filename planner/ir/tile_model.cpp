#include "planner/ir/tile_model.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include "planner/base/remembered.hpp"
#include "planner/ir/occupancy.hpp"
#include "planner/ir/radices.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

int largest_prime(const Tile& tile) {
  int largest = 1;
  for (int radix : tile.radices) {
    for (int prime = 2; radix > 1; ++prime) {
      for (; radix % prime == 0; radix /= prime) largest = std::max(largest, prime);
    }
  }
  return largest;
}

// A c2r loads each point's mirror image too. Where addresses or operators take registers as well, a compiler that has
// no more than it needs waits for some loads before it starts others.
int registers_wanted(const Lines& lines, const Tile& tile) {
  if (!loads_mirrors(lines.transform) || lines.shares_inputs || !(lines.cut || lines.held))
    return registers_needed(lines, tile);
  const int words = static_cast<int>(lines.point_bytes() / 4);
  return 2 * points_per_thread(tile) * words + 24 + 2 * words;
}

int blocks_that_fit(const Lines& lines, const Tile& tile, int registers_each, const Gpu& gpu) {
  return wefft::blocks_that_fit(tile.threads(), registers_each, shared_layout(lines, tile).bytes, gpu);
}

// The share of a radix step's thread slots that have no butterfly, over those that have one.
double idle_share(const Tile& tile) {
  const Index length = tile.radix_product();
  Index slots = 0;
  for (int radix : tile.radices) slots += round_up(length / radix, tile.threads_per_line) * radix;
  const double warp_fill = static_cast<double>(round_up(tile.threads(), kWarp)) / tile.threads();
  return warp_fill * static_cast<double>(slots) / static_cast<double>(length * count(tile.radices)) - 1;
}

// Whether a tile's runs end inside sectors that only a much later tile completes. Strides may be ragged, and a first
// factor moves ragged rows.
bool stores_out_of_line(const Lines& lines) {
  constexpr Index kLongStride = 8192;
  const Transform& transform = lines.transform;
  if (transform.is_real || lines.stride_bytes <= kLongStride) return false;
  return lines.stride_bytes % kSectorBytes != 0 || (lines.ragged && transform.factor && transform.factor->done == 1);
}

// What short runs of neighbouring addresses cost, across the lines and along them.
double strided_cost(const Lines& lines, const Tile& tile) {
  // With short strides, neighbouring blocks read the rest of the same pages at the same time.
  constexpr Index kShortStride = 2048;
  const auto element_bytes = static_cast<double>(lines.point_bytes()) / (lines.transform.is_real ? 2 : 1);
  const double run = std::min(tile.lines * element_bytes, kFullRun);
  // Bluestein's long lines gain more from a second resident block than from wider runs.
  if (stores_out_of_line(lines) && tile.radix_product() <= lines.transform.complex_length())
    return 0.24 * shortness(tile.lines * element_bytes, 2 * kFullRun);
  return 0.06 * shortness(run) - (lines.stride_bytes <= kShortStride && run <= 128 ? 0.02 : 0);
}

double row_cost(const Lines& lines, const Tile& tile) {
  const auto point_bytes = static_cast<double>(lines.point_bytes());
  const auto run_points = [&](int radix) {
    return static_cast<double>(std::min<Index>(tile.threads_per_line, tile.radix_product() / radix));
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
  const double idle = idle_share(tile);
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

// Large primes and convolutions take about as long to compute as to move.
double arithmetic_cost(const Lines& lines, const Tile& tile) {
  if (!convolves(lines.transform, tile) && largest_prime(tile) <= kLargestLightPrime) return 0;
  constexpr double kInstructionsOfAPass = 140;
  double instructions = 0;
  for (int radix : tile.radices) instructions += (convolves(lines.transform, tile) ? 2 : 1) * step_instructions(radix);
  const Transform& transform = lines.transform;
  // An odd real line moves half the bytes of the complex one that it is computed as.
  const double moved = static_cast<double>(transform.length) / (transform.is_real ? 2 : 1);
  const double passes =
      instructions * (1 + idle_share(tile)) * static_cast<double>(tile.radix_product()) / moved / kInstructionsOfAPass;
  return std::max(0.3 * passes, passes - 0.5) * (tile.resident_blocks == 1 ? 1.3 : 1);
}

// A block with operators computes far more for each byte, and waits at more barriers.
double operators_cost(const Lines& lines, const Tile& tile) {
  const HeldFields& held = lines.held.value();
  const auto slots = [&](int fields) {
    return static_cast<double>(round_up(fields, Index{tile.blocks} * tile.fields));
  };
  const double idle = (slots(held.before) + slots(held.after)) / (held.before + held.after) - 1;
  const int resident = tile.resident_blocks;
  // A cluster's blocks wait for each other's idle threads. Without a second transform, a lone block's stores drain
  // behind it anyway, so a cluster has less to gain.
  const double cluster = tile.blocks == 1 ? 0 : (held.after > 0 ? 0.17 : 0.35) + 0.5 * idle_share(tile);
  return cluster + 0.5 * idle + 0.08 * (count(tile.radices) - 2) + 0.3 / (resident * resident) +
         0.15 * shortfall(resident * tile.threads(), 512) + 0.15 * shortfall(16, points_per_thread(tile));
}

// The ways to share a line's fields: the blocks of a cluster, and the fields that each transforms at once.
std::set<std::pair<int, int>> ways_to_share_fields(const Lines& lines, const Gpu& gpu) {
  const int all = lines.held ? lines.held->most() : 1;
  std::set<std::pair<int, int>> ways;
  for (int own = all; own > 0 && ceil_div(all, own) <= most_blocks_for_fields(lines, gpu); --own) {
    const auto blocks = static_cast<int>(ceil_div(all, own));
    const Index most = ceil_div(all, blocks);
    for (int rounds = 1; rounds <= most; ++rounds) ways.emplace(blocks, ceil_div(most, rounds));
  }
  return ways;
}

std::string butterflies_fault(const Lines& lines, const Tile& tile, const Gpu& gpu) {
  if (method_of(lines.transform, tile.radix_product()) && tile.radix_product() <= gpu.shared_bytes_per_block) return {};
  return fmt::format("its radices must multiply to {}", fmt::join(radix_products(lines.transform), " or "));
}

std::string loops_fault(const Lines& lines, const Tile& tile) {
  const Index length = lines.transform.complex_length();
  if (lines.held || lines.transform.factor || tile.vector_width != 1)
    return "only a whole axis without operators or vectors can be looped";
  return tile.radix_product() == length ? "" : fmt::format("its radices must multiply to {}", length);
}

// Adds the tile with each number of lines that fits.
void add_all_sizes(const Lines& lines, Tile smallest, const Gpu& gpu, std::multimap<double, Tile>& by_cost) {
  for (; smallest.threads() <= kMostThreads; smallest.lines *= 2) {
    Tile tile = smallest;
    tile.padded = shared_layout(lines, tile).bytes <= gpu.shared_bytes_per_block;
    if (shared_layout(lines, tile).bytes > gpu.shared_bytes_per_block) break;
    if (points_per_thread(tile) > kMostPointsPerThread) break;
    tile.resident_blocks = std::max(1, blocks_that_fit(lines, tile, registers_needed(lines, tile), gpu));
    const double cost = tile_cost(lines, tile, gpu);
    tile.resident_blocks = std::max(1, blocks_that_fit(lines, tile, registers_wanted(lines, tile), gpu));
    // A convolution computes for so long that memory would idle. Half a wave ahead, its tile arrives in time.
    if (convolves(lines.transform, tile) && tile.resident_blocks > 1)
      tile.prefetch = gpu.multiprocessors * tile.resident_blocks / 2;
    by_cost.emplace(cost, std::move(tile));
  }
}

}  // namespace

int most_blocks_for_fields(const Lines& lines, const Gpu& gpu) {
  constexpr int kLargestPortableCluster = 8;
  return lines.held ? std::min({lines.held->most(), most_cluster_blocks(gpu), kLargestPortableCluster}) : 1;
}

int registers_needed(const Lines& lines, const Tile& tile) {
  const int words = static_cast<int>(lines.point_bytes() / 4);
  const int data = points_per_thread(tile) * tile.vector_width * words;
  // A large prime's butterfly needs all its inputs for each output.
  const int prime = largest_prime(tile);
  const int outputs = prime > kLargestLightPrime ? prime * words / 2 : 0;
  const int tables = convolves(lines.transform, tile) || lines.transform.factor ? 3 * words : 0;
  // A convolution loads its filter ahead, and Rader's also sorts the points of a row.
  const bool sorts = lines.has_rows() && tile.radix_product() < lines.transform.complex_length();
  const int filter = convolves(lines.transform, tile) ? data * (sorts ? 3 : 2) / 4 : 0;
  // A real transform also holds each point's mirror image for a while.
  return data + data / (lines.transform.is_real ? 3 : 8) + 20 + 2 * words + outputs + tables + filter;
}

double tile_cost(const Lines& lines, const Tile& tile, const Gpu& gpu) {
  if (tile.looped) return 0;  // its launch is all that shows
  const int resident = tile.resident_blocks;
  double cost = (lines.is_strided() ? strided_cost(lines, tile) : 0) + (lines.has_rows() ? row_cost(lines, tile) : 0) +
                occupancy_cost(lines, tile, resident, gpu) + arithmetic_cost(lines, tile);
  if (lines.has_rows()) cost += 0.05 / resident;
  if (lines.held) cost += operators_cost(lines, tile);
  // A thread with very many points waits long for its last load.
  cost += 0.15 * shortfall(32, points_per_thread(tile) * tile.vector_width);
  // A filter is computed for one point after another. With more points than this, it spills registers in f64.
  constexpr int kMostFilteredPoints = 20;
  if (lines.transform.filters() && points_per_thread(tile) > kMostFilteredPoints) cost += 2;
  // Other things being equal, the radices should be alike, and the largest first.
  cost += 1e-4 * *std::ranges::max_element(tile.radices) + (tile.radices.front() < tile.radices.back() ? 1e-3 : 0);
  if (!tile.padded) cost += 0.5;
  const int registers = registers_needed(lines, tile);
  const int available = most_registers_each(tile.threads(), gpu);
  if (registers > available) cost += 1 + 5 * shortfall(available, registers);
  // A small array is done in one wave, whose length is that of a thread's work, and must reach every multiprocessor.
  const auto array_bytes = static_cast<double>(lines.count * lines.transform.complex_length() * lines.point_bytes());
  cost +=
      0.002 * points_per_thread(tile) * tile.vector_width * std::min(1.0, gpu.multiprocessors * 16384.0 / array_bytes);
  const auto blocks = static_cast<double>(ceil_div(lines.count, tile.lines));
  return cost + 0.1 * std::min(shortfall(blocks, gpu.multiprocessors), 4.0);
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

std::string radices_fault(const Tile& tile) {
  // A plain sum of more terms would lose digits.
  constexpr int kLongestLoop = 256;
  const std::vector<int>& radices = tile.radices;
  const int largest = tile.looped ? kLongestLoop : kLargestRadix;
  const auto is_radix = [&](int radix) { return radix <= largest && radix >= (radices.size() == 1 ? 1 : 2); };
  if (radices.empty() || !std::ranges::all_of(radices, is_radix))
    return fmt::format("it must have radices, each from 2 to {}", largest);
  // In doubles, since `Tile::radix_product` could overflow.
  const double points = std::accumulate(radices.begin(), radices.end(), 1.0, std::multiplies{});
  return points > std::numeric_limits<int>::max() ? "its radices multiply to more points than any GPU can hold" : "";
}

std::string residency_fault(const Tile& tile, Index shared_bytes, const Gpu& gpu) {
  constexpr int kFurthestPrefetch = 1 << 16;
  if (shared_bytes > gpu.shared_bytes_per_block) {
    return fmt::format("a block has {} of shared memory", readable_bytes(gpu.shared_bytes_per_block));
  }
  if (tile.resident_blocks < 1 || tile.resident_blocks > gpu.blocks_per_multiprocessor ||
      tile.resident_blocks * round_up(tile.threads(), kWarp) > gpu.threads_per_multiprocessor) {
    return "its resident blocks do not fit on a multiprocessor";
  }
  return tile.prefetch > kFurthestPrefetch ? fmt::format("it may prefetch up to {} tiles ahead", kFurthestPrefetch)
                                           : "";
}

std::string tile_fault(const Lines& lines, const Tile& tile, const Gpu& gpu) {
  if (std::string fault = radices_fault(tile); !fault.empty()) return fault;
  if (std::string fault = tile.looped ? loops_fault(lines, tile) : butterflies_fault(lines, tile, gpu); !fault.empty())
    return fault;
  const int all_fields = lines.held ? lines.held->most() : 1;
  if (const int most = most_blocks_for_fields(lines, gpu); tile.blocks < 1 || tile.blocks > most)
    return fmt::format("a cluster shares several factors or fields, and this kernel's has at most {} block(s)", most);
  if (tile.vector_width != 1 && tile.vector_width != lines.widest_vector) {
    return fmt::format("the widest vector that these arrays allow is {}", lines.widest_vector);
  }
  if (tile.lines < 1 || tile.lines % tile.vector_width != 0) return "its lines must be a multiple of its vector width";
  if (const Index most = ceil_div(all_fields, tile.blocks); tile.fields < 1 || tile.fields > most) {
    return fmt::format("it has {} field(s) to transform at once", most);
  }
  if (tile.threads_per_line < 1 ||
      Index{tile.threads_per_line} * (tile.lines / tile.vector_width) > kMostThreads / tile.fields) {
    return fmt::format("a block has 1 to {} threads", kMostThreads);
  }
  if (points_per_thread(tile) > kMostPointsPerThread) {
    return fmt::format("a thread holds at most {} points", kMostPointsPerThread);
  }
  return residency_fault(tile, shared_layout(lines, tile).bytes, gpu);
}

std::vector<Tile> ranked_tiles(const Lines& lines, const Gpu& gpu) {
  std::multimap<double, Tile> by_cost;
  const std::set<std::pair<int, int>> ways = ways_to_share_fields(lines, gpu);
  for (int length : radix_products(lines.transform)) {
    for (const std::vector<int>& radices : factorizations(length)) {
      std::set<int> thread_counts;
      for (int radix : radices) {
        for (int rounds : {1, 2, 3, 4}) thread_counts.insert(static_cast<int>(ceil_div(length / radix, rounds)));
      }
      for (int threads : thread_counts) {
        for (int width : std::set{1, lines.widest_vector}) {
          for (const auto& [blocks, fields] : ways)
            add_all_sizes(lines, {radices, threads, width, width, 1, true, fields, blocks}, gpu, by_cost);
        }
      }
    }
  }
  return in_order(std::move(by_cost));
}

Tile best_tile(const Lines& lines, const Gpu& gpu) {
  return remembered(std::pair(lines, gpu), [&] { return ranked_tiles(lines, gpu).at(0); });
}

}  // namespace wefft
