// The distributions that an array passes through, and the axes that are transformed in each.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "planner/problem/dimensions.hpp"
#include "planner/problem/selection.hpp"

namespace wefft {

struct Phase {
  Distribution distribution;
  /// The dimensions that it transforms, in the forward direction's order. There are none if it only passes data on.
  std::vector<int> dims;
  /// If the spectrum is a sphere, each of those dimensions has a selection.
  std::map<int, std::shared_ptr<const Selection>> selections = {};
};

/// The dimensions but the batch, from the slowest in the input's memory to the fastest. An r2c one goes last if a c2c
/// one would follow it. Schemes split the first, and transforms start with the last.
Order axis_sequence(const Problem& problem);

/// How the input is spread: as its boxes say, or else on `grid`.
Distribution input_distribution(const Problem& problem, const std::vector<int>& grid);

/// The forward transform's phases. The first has the input's distribution, the last the output's, and there is one
/// exchange between neighbours. Where the caller gives the boxes, `grid` is that of the phases between them.
std::vector<Phase> phases_of(const Problem& problem, const std::vector<int>& grid);

/// Whether the problem names a decomposition that none of its phases has, since the caller's boxes serve.
bool bypasses_decomposition(const Problem& problem, const std::vector<int>& grid, const std::vector<Phase>& phases);

/// A distribution in which `dim` is whole, one exchange from `here`.
Distribution gathered(const Problem& problem, const std::vector<int>& grid, const Distribution& here, int dim);

}  // namespace wefft
