// The distributions that an array passes through, and the axes that are transformed in each.
#pragma once

#include <optional>
#include <vector>

#include "planner/geometry.hpp"
#include "planner/groups.hpp"

namespace wefft {

/// A valid problem's sizes by dimension.
struct Dimensions {
  explicit Dimensions(const Problem& problem);

  Extents real_space;
  Extents spectrum;
  std::vector<Kind> kinds;
  std::optional<int> real_dim;
};

struct Stop {
  Distribution distribution;
  /// In the order of the forward transform. A stop may only pass data on.
  std::vector<int> dims;
};

/// The forward transform's stops. The first has the input's distribution, the last the output's, and there is one
/// exchange between neighbours.
std::vector<Stop> route(const Problem& problem, const std::vector<int>& grid);

/// The grids of up to three sides that an automatic decomposition chooses from, slabs first.
std::vector<std::vector<int>> possible_grids(int axes, int ranks);

/// The process grid that the problem's decomposition stands for. An automatic one keeps traffic within `nodes`.
std::vector<int> choose_grid(const Problem& problem, int ranks, const Groups& nodes = {});

}  // namespace wefft
