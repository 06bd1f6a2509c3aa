#include "planner/passes/loops.hpp"

#include <numeric>

#include "planner/ir/line_layout.hpp"
#include "planner/ir/occupancy.hpp"
#include "planner/passes/size_class.hpp"
#include "planner/passes/tiling.hpp"

namespace wefft {
namespace {

// The prime factors, with the smallest joined while that adds fewer terms than a radix step's barriers cost.
std::vector<int> loop_lengths(Index length) {
  constexpr int kTermsForAStep = 6;
  const Extents primes = prime_factors(length);
  std::vector<int> radices(primes.begin(), primes.end());
  std::ranges::sort(radices, std::greater{});
  while (radices.size() > 1) {
    const int smallest = radices.back();
    int& next = radices[radices.size() - 2];
    if (smallest * next > smallest + next + kTermsForAStep) break;
    next *= smallest;
    radices.pop_back();
    std::ranges::sort(radices, std::greater{});
  }
  return radices;
}

// The tile, if its loops take about as little time as a launch.
std::optional<Tile> looped_tile(const Lines& lines, const Gpu& gpu) {
  // These are for each multiprocessor. A batch is judged by its size class, which always has more points.
  constexpr Index kMostPoints = 384;
  constexpr Index kMostTerms = 40000;
  const Index length = lines.transform.complex_length();
  const Index points = ceil_div(lines.count, gpu.multiprocessors) * length;
  if (length == 1 || points > kMostPoints) return {};
  Tile tile{.radices = loop_lengths(length), .threads_per_line = static_cast<int>(length), .looped = true};
  if (points * std::reduce(tile.radices.begin(), tile.radices.end()) > kMostTerms) return {};
  while (tile.threads() < kWarp || 2 * tile.threads() <= points) tile.lines *= 2;
  return tile;
}

}  // namespace

void choose_loops(const Schedule& schedule, const Machine& machine, Choices& choices) {
  if (!machine.compiles_sparingly) return;
  for (int node = 0; node < count(schedule.nodes); ++node) {
    const auto* transform = schedule.nodes[node].in_body<Transform>();
    if (transform == nullptr || transform->factor || choices.factors.contains(direction_key(*transform))) continue;
    if (const std::optional<Tile> tile = looped_tile(lines_of(typical_sweep(schedule, node, machine.gpu)), machine.gpu))
      choices.tiles.try_emplace(tile_key(*transform), *tile);
  }
}

}  // namespace wefft
