#include "planner/lower/process_grid.hpp"

#include <algorithm>
#include <map>

#include "planner/ir/neighbourhood.hpp"
#include "planner/lower/phases.hpp"
#include "planner/problem/halo_problem.hpp"
#include "planner/problem/links.hpp"

namespace wefft {
namespace {

// This is the grid that MPI_Dims_create gives: as square as can be, the longer side first.
std::vector<int> squarest_grid(int ranks) {
  const Extents sides = divisors_of(ranks);
  const auto longer = static_cast<int>(sides[sides.size() / 2]);
  return {longer, ranks / longer};
}

// The cost is modelled, in the time that a rank takes to sweep one point. `first_node` is empty if it has all the
// ranks.
double grid_cost(const Problem& problem, const std::vector<int>& grid, const std::vector<int>& first_node) {
  constexpr double kPerPointSent = 4;
  constexpr double kMoreBetweenNodes = 36;
  constexpr double kPerMessage = 1e4;
  // The two fastest axes, if a phase has both, can pass through L2 as one kernel.
  constexpr double kSavedByPlanes = 0.4;
  const Dimensions dimensions(problem);
  const std::vector<Phase> phases = phases_of(problem, grid);
  const int second_fastest = axis_sequence(problem).rbegin()[1];
  double cost = 0;
  for (int index = 0; index < count(phases); ++index) {
    const Box largest = block_of(dimensions.spectrum, phases[index].distribution, 0);
    const auto points = static_cast<double>(volume(largest));
    const std::vector<int>& dims = phases[index].dims;
    const bool has_planes = count(problem.shape) > 2 && count(dims) > 1 && dims[1] == second_fastest;
    cost += points * (count(dims) - (has_planes ? kSavedByPlanes : 0));
    if (index + 1 == count(phases)) break;
    const Partners partners(phases[index].distribution, phases[index + 1].distribution);
    const double peers = partners.size();
    // Messages stop counting where they would outweigh the data, so that small problems keep every rank busy.
    cost += points * kPerPointSent * (1 - 1 / peers) + std::min(points, kPerMessage * peers);
    if (first_node.empty()) continue;
    const auto near = std::ranges::count_if(first_node, [&](int rank) { return partners.leader(rank) == 0; });
    cost += points * kMoreBetweenNodes * (1 - static_cast<double>(near) / peers);
  }
  return cost;
}

void extend_grids(std::vector<int> grid, int ranks_left, int most_sides, std::vector<std::vector<int>>& found) {
  grid.push_back(ranks_left);
  found.push_back(grid);
  if (count(grid) == most_sides) return;
  for (Index side : divisors_of(ranks_left)) {
    grid.back() = static_cast<int>(side);
    if (side < ranks_left) extend_grids(grid, ranks_left / grid.back(), most_sides, found);
  }
}

// The cost is modelled, in the time that a rank takes to sweep one point.
double halo_grid_cost(const Problem& problem, const std::vector<int>& grid) {
  constexpr double kPerPointSent = 4;
  const Neighbourhood halo(problem, input_distribution(problem, grid));
  return static_cast<double>(volume(halo.array.box(0))) + kPerPointSent * static_cast<double>(halo.bounds().held);
}

// Of equally cheap grids, it takes the first.
template <class CostOf>
std::vector<int> cheapest_grid(const std::vector<std::vector<int>>& grids, CostOf cost_of) {
  std::map<double, std::vector<int>> by_cost;
  for (const std::vector<int>& grid : grids) by_cost.emplace(cost_of(grid), grid);
  return by_cost.begin()->second;
}

// A halo gets even blocks that trade few cells.
std::vector<int> choose_halo_grid(const Problem& problem, int ranks) {
  if (!problem.input.blocks.empty()) return {ranks};
  // Each prime factor, the largest first, goes to the side where it costs least.
  std::vector<int> grid(problem.shape.size(), 1);
  for (Extents primes = prime_factors(ranks); !primes.empty(); primes.pop_back()) {
    std::vector<std::vector<int>> finer(grid.size(), grid);
    for (int side = 0; side < count(grid); ++side) finer[side][side] *= static_cast<int>(primes.back());
    grid = cheapest_grid(finer, [&](const auto& one) { return halo_grid_cost(problem, one); });
  }
  while (grid.size() > 1 && grid.back() == 1) grid.pop_back();
  return grid;
}

}  // namespace

std::vector<std::vector<int>> possible_grids(int axes, int ranks) {
  constexpr int kMostSides = 3;
  std::vector<std::vector<int>> grids;
  extend_grids({}, ranks, std::clamp(axes - 1, 1, kMostSides), grids);
  return grids;
}

std::vector<int> choose_grid(const Problem& problem, int ranks, const Groups& nodes) {
  switch (problem.decomposition.scheme) {
    case Scheme::grid: return problem.decomposition.grid;
    case Scheme::slab: return {ranks};
    case Scheme::pencil: return squarest_grid(ranks);
    case Scheme::automatic: break;
  }
  if (is_halo(problem)) return choose_halo_grid(problem, ranks);
  if (problem.sphere || problem.shape.size() == 1) return {ranks};
  const std::vector<int> first_node =
      nodes.first_outsider(ranks) < ranks ? nodes.members(0, ranks) : std::vector<int>{};
  return cheapest_grid(possible_grids(count(problem.shape), ranks),
                       [&](const auto& one) { return grid_cost(problem, one, first_node); });
}

}  // namespace wefft
