#include "planner/route.hpp"

#include <algorithm>
#include <limits>

#include "planner/links.hpp"
#include "planner/validate.hpp"

namespace wefft {
namespace {

// Makes `dim` whole by moving its split to the next whole axis, and to `spared` only if there is no other.
Distribution gather(Distribution distribution, int dim, std::optional<int> spared) {
  const int axes = count(distribution) - 1;
  int heir = 0;
  for (int distance = 1; distance < axes; ++distance) {
    const int candidate = (dim - 1 + distance) % axes + 1;
    if (distribution[candidate].parts > 1) continue;
    heir = candidate;
    if (candidate != spared) break;
  }
  std::swap(distribution[dim], distribution[heir]);
  return distribution;
}

std::vector<int> divisors(int number) {
  std::vector<int> found;
  for (int divisor = 1; divisor * divisor <= number; ++divisor) {
    if (number % divisor != 0) continue;
    found.push_back(divisor);
    if (divisor * divisor != number) found.push_back(number / divisor);
  }
  std::sort(found.begin(), found.end());
  return found;
}

// As MPI_Dims_create gives it: as square as can be, the longer side first.
std::vector<int> squarest_grid(int ranks) {
  const std::vector<int> sides = divisors(ranks);
  const int longer = sides[sides.size() / 2];
  return {longer, ranks / longer};
}

// Modelled, in the time that a rank takes to sweep one point. `first_node` is empty if it has all the ranks.
double grid_cost(const Problem& problem, const std::vector<int>& grid, const std::vector<int>& first_node) {
  constexpr double kPerPointSent = 4;
  constexpr double kMoreBetweenNodes = 36;
  constexpr double kPerMessage = 1e4;
  // The two fastest axes, if a stop has both, can pass through L2 as one kernel.
  constexpr double kSavedByPlanes = 0.4;
  const Dimensions dimensions(problem);
  const std::vector<Stop> stops = route(problem, grid);
  double cost = 0;
  for (int index = 0; index < count(stops); ++index) {
    const Box largest = block_of(dimensions.spectrum, stops[index].distribution, 0);
    const auto points = static_cast<double>(volume(largest));
    const std::vector<int>& dims = stops[index].dims;
    const bool has_planes = count(problem.shape) > 2 && count(dims) > 1 && dims[1] == count(problem.shape) - 1;
    cost += points * (count(dims) - (has_planes ? kSavedByPlanes : 0));
    if (index + 1 == count(stops)) break;
    const Partners partners(stops[index].distribution, stops[index + 1].distribution);
    const double peers = partners.size();
    // Messages stop counting where they would outweigh the data, so that small problems keep every rank busy.
    cost += points * kPerPointSent * (1 - 1 / peers) + std::min(points, kPerMessage * peers);
    if (first_node.empty()) continue;
    const auto near =
        std::count_if(first_node.begin(), first_node.end(), [&](int rank) { return partners.leader(rank) == 0; });
    cost += points * kMoreBetweenNodes * (1 - static_cast<double>(near) / peers);
  }
  return cost;
}

void extend_grids(std::vector<int> grid, int ranks_left, int most_sides, std::vector<std::vector<int>>& found) {
  grid.push_back(ranks_left);
  found.push_back(grid);
  if (count(grid) == most_sides) return;
  for (int side : divisors(ranks_left)) {
    grid.back() = side;
    if (side < ranks_left) extend_grids(grid, ranks_left / side, most_sides, found);
  }
}

}  // namespace

Dimensions::Dimensions(const Problem& problem) : real_space(problem.shape), kinds(axis_kinds(problem)) {
  real_space.insert(real_space.begin(), problem.batch);
  kinds.insert(kinds.begin(), Kind::none);
  spectrum = real_space;
  for (int dim = 0; dim < count(kinds); ++dim) {
    if (kinds[dim] != r2c) continue;
    real_dim = dim;
    spectrum[dim] = real_space[dim] / 2 + 1;
  }
}

std::vector<Stop> route(const Problem& problem, const std::vector<int>& grid) {
  const Dimensions dimensions(problem);
  const int dims = count(dimensions.kinds);
  std::optional<int> whole;
  if (problem.whole_axis) whole = *problem.whole_axis + 1;

  // From the last axis to the first, which puts the real one first. One that must end up whole waits to the end.
  std::vector<int> pending;
  for (int dim = dims - 1; dim > 0; --dim) {
    if (dimensions.kinds[dim] != Kind::none) pending.push_back(dim);
  }
  const auto next_to_gather = [&] {
    const bool can_wait = pending.front() == whole && pending.size() > 1 && pending.front() != dimensions.real_dim;
    return pending[can_wait ? 1 : 0];
  };

  std::vector<Stop> stops{{grid_distribution(grid, dims), {}}};
  while (true) {
    const Distribution here = stops.back().distribution;
    const auto is_whole = [&](int dim) { return here[dim].parts == 1; };
    if (pending.empty() || pending.front() != dimensions.real_dim || is_whole(pending.front())) {
      std::copy_if(pending.begin(), pending.end(), std::back_inserter(stops.back().dims), is_whole);
      std::erase_if(pending, is_whole);
    }
    if (pending.empty()) break;
    stops.push_back({gather(here, next_to_gather(), whole), {}});
  }

  const Distribution last = stops.back().distribution;
  if (whole && last[*whole].parts > 1) stops.push_back({gather(last, *whole, whole), {}});
  if (problem.output_distribution == OutputDistribution::input && last != stops.front().distribution) {
    stops.push_back({stops.front().distribution, {}});
  }
  return stops;
}

std::vector<std::vector<int>> possible_grids(int axes, int ranks) {
  constexpr int kMostSides = 3;
  std::vector<std::vector<int>> grids;
  extend_grids({}, ranks, std::min(kMostSides, axes - 1), grids);
  return grids;
}

std::vector<int> choose_grid(const Problem& problem, int ranks, const Groups& nodes) {
  switch (problem.decomposition.scheme) {
    case Scheme::grid: return problem.decomposition.grid;
    case Scheme::slab: return {ranks};
    case Scheme::pencil: return squarest_grid(ranks);
    case Scheme::automatic: break;
  }
  const std::vector<int> first_node =
      nodes.first_outsider(ranks) < ranks ? nodes.members(0, ranks) : std::vector<int>{};
  std::vector<int> best;
  double least = std::numeric_limits<double>::infinity();
  for (std::vector<int>& grid : possible_grids(count(problem.shape), ranks)) {
    if (const double cost = grid_cost(problem, grid, first_node); cost < least) {
      best = std::move(grid);
      least = cost;
    }
  }
  return best;
}

}  // namespace wefft
