#include "planner/lower/folding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/ir/radices.hpp"
#include "planner/problem/storage.hpp"

namespace wefft {
namespace {

// Whether one kernel transforms the length as fast as it copies it.
bool is_light(Index length, Precision precision, const Gpu& gpu) {
  return prime_factors(length).back() <= kLargestLightPrime && fits_block({.length = length}, precision, gpu);
}

// The cost is modelled, in the time that evenly loaded ranks take for a square. It is for one typical GPU, whichever
// runs it.
double cost_of(Fold fold, int ranks) {
  constexpr double kPerDoubling = 0.02;
  constexpr double kPerHeavyAxis = 0.5;
  const auto cost_along = [&](Index length) {
    const double largest_share = static_cast<double>(round_up(length, ranks)) / static_cast<double>(length);
    return largest_share + (is_light(length, f64, Gpu{}) ? 0 : kPerHeavyAxis);
  };
  return (cost_along(fold.rows) + cost_along(fold.columns)) / 2 +
         kPerDoubling * std::log2(static_cast<double>(fold.columns) / static_cast<double>(fold.rows));
}

std::string obstacle_to_folding(const Problem& problem) {
  const Kind kind = axis_kinds(problem).front();
  if (kind != c2c && kind != r2c) return "only c2c and r2c are folded";
  if (Dimensions(problem).lengths.back() != problem.shape.front()) return "a padded axis is not folded";
  // The part of its last column that is missing would not lie at the end of each member.
  if (kind == r2c && problem.output.interleaved) return "an interleaved half spectrum is not folded";
  for (const Storage* storage : {&problem.input, &problem.output}) {
    if (!storage->blocks.empty() || !ghosts_of(*storage, 1).empty()) {
      return "an array with ghosts or boxes of its own is not folded";
    }
  }
  return {};
}

// One rank splits a long line into factors. It folds one if it is given an engine for each axis of the fold, and for
// operators, which can join the kernel of a whole axis only.
bool pays_on_one_rank(const Problem& problem, Fold fold, const Gpu& gpu, const std::vector<Engine>& engines) {
  if (engines.size() > 1) return true;
  if (problem.pipeline.empty() || contains(engines, Engine::cufft) ||
      fits_block({.length = problem.shape.front()}, problem.precision, gpu)) {
    return false;
  }
  // Both kernels reach across their lines, which is slow unless a block has this much of them side by side.
  constexpr Index kShortestRunBytes = 64;
  return is_light(fold.rows, problem.precision, gpu) && is_light(fold.columns, problem.precision, gpu) &&
         fold.columns * kShortestRunBytes <= gpu.shared_bytes_per_block;
}

}  // namespace

Folding folding_of(const Problem& problem, const Machine& machine, const std::vector<Engine>& engines) {
  const int ranks = machine.ranks;
  if (std::string obstacle = obstacle_to_folding(problem); !obstacle.empty()) return {.obstacle = std::move(obstacle)};
  const bool is_real = axis_kinds(problem).front() == r2c;
  // Computed as a complex line, it would be slower than in factors.
  if (ranks == 1 && is_real) return {};
  std::vector<Fold> folds = folds_of(problem.shape.front(), is_real);
  if (folds.empty()) return {.obstacle = fmt::format("{} has no factors to fold it by", problem.shape.front())};
  if (problem.output_distribution == OutputDistribution::input) {
    std::erase_if(folds, [&](Fold fold) {
      return is_real || (fold.rows != fold.columns && (fold.rows % ranks != 0 || fold.columns % ranks != 0));
    });
    if (folds.empty()) return {.obstacle = "no fold gives the output the input's distribution"};
  }
  const Fold best = std::ranges::min(folds, {}, [&](Fold fold) { return cost_of(fold, ranks); });
  if (ranks == 1 && !pays_on_one_rank(problem, best, machine.gpu, engines)) return {};
  return {best};
}

Range range_of(const Problem& problem, const DistributedArray& array, int rank) {
  const Dimensions dimensions(problem);
  const bool is_input = !Fold::holds_spectrum(array.order);
  const Index length = (is_input ? dimensions.real_space : dimensions.spectrum).back();
  const int slow = is_input ? Fold::kRowDim : Fold::kColumnDim;
  const int fast = is_input ? Fold::kColumnDim : Fold::kRowDim;
  const Box box = array.box(rank);
  const Extents strides = array.strides_of(rank);
  // The last column of a half spectrum reaches past its end.
  const Index first = std::min(length, box.lower[slow] * array.shape[fast]);
  const Index end = std::min(length, (box.lower[slow] + box.extent[slow]) * array.shape[fast]);
  const Index batch = array.shape.front();
  return {{batch, length}, {{0, first}, {batch, end - first}}, {strides.front(), strides[fast]}};
}

}  // namespace wefft
