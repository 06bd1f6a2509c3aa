#include "planner/validate.hpp"

#include <algorithm>

#include "planner/fail.hpp"
#include "planner/names.hpp"

namespace wefft {
namespace {

void validate_size(const Problem& problem) {
  const int axes = count(problem.shape);
  if (axes < kFewestAxes || axes > kMostAxes) {
    fail<BadRequest>("the shape has {} axes; the limit is {} to {} axes, plus a batch", axes, kFewestAxes, kMostAxes);
  }
  if (problem.batch < 1) fail<BadRequest>("the batch is {}; it must be at least 1", problem.batch);
  Index points = problem.batch;
  for (int axis = 0; axis < axes; ++axis) {
    const Index length = problem.shape[axis];
    if (length < 1) fail<BadRequest>("axis {} has length {}; every length must be at least 1", axis, length);
    if (length > kMostPoints / points) {
      fail<BadRequest>("the shape {} with a batch of {} is over the limit of 2^48 points", crossed(problem.shape),
                       problem.batch);
    }
    points *= length;
  }
}

void validate_kinds(const Problem& problem) {
  const int given = count(problem.kind.list);
  if (given != 1 && given != count(problem.shape)) {
    fail<BadRequest>("{} kinds were given for {} axes; give one kind, or one for each axis", given,
                     problem.shape.size());
  }
  for (Kind kind : problem.kind.list) name_of(kind);
  const std::vector<Kind> kinds = axis_kinds(problem);
  if (std::count(kinds.begin(), kinds.end(), r2c) > 1) {
    fail<BadRequest>("more than one axis is r2c; the data is complex after the first, so make the others c2c");
  }
  const auto real = std::find(kinds.begin(), kinds.end(), r2c);
  if (std::find(real, kinds.end(), c2c) != kinds.end()) {
    fail<Unsupported>("axis {} is r2c and a later axis is c2c; the r2c axis must be the last that is transformed",
                      real - kinds.begin());
  }
}

void validate_output(const Problem& problem) {
  name_of(problem.output_distribution);
  if (!problem.whole_axis) return;
  if (*problem.whole_axis < 0 || *problem.whole_axis >= count(problem.shape)) {
    fail<BadRequest>("the whole axis is {}; it must be from 0 to {}", *problem.whole_axis, problem.shape.size() - 1);
  }
  if (problem.output_distribution == OutputDistribution::input) {
    fail<BadRequest>("the output cannot have both the input's distribution and a named whole axis; ask for one");
  }
}

}  // namespace

void validate_rank_count(std::int64_t ranks) {
  if (ranks < 1 || ranks > kMostRanks) fail<BadRequest>("{} ranks were asked for; the limit is 1 to 2^20 ranks", ranks);
}

void validate_rank(int rank, int ranks) {
  if (rank < 0 || rank >= ranks) fail<BadRequest>("there is no rank {}; the ranks are 0 to {}", rank, ranks - 1);
}

void validate_grid(const std::vector<int>& grid, int axes, int ranks) {
  Index places = 1;
  for (int side = 0; side < count(grid); ++side) {
    if (grid[side] < 1) fail<BadRequest>("the grid {} has a side below 1", crossed(grid));
    if (side >= axes || (side == axes - 1 && grid[side] > 1)) {
      fail<BadRequest>("the grid {} is too deep for {} axes; the last axis stays whole, so give at most {} sides",
                       crossed(grid), axes, axes - 1);
    }
    places = std::min<Index>(places * grid[side], Index{kMostRanks} + 1);
  }
  if (grid.empty() || places != ranks) {
    fail<BadRequest>("the grid {} does not match the {} ranks; its sides must multiply to {}",
                     grid.empty() ? "(empty)" : crossed(grid), ranks, ranks);
  }
}

void validate(const Problem& problem, int ranks) {
  validate_rank_count(ranks);
  validate_size(problem);
  validate_kinds(problem);
  validate_output(problem);
  name_of(problem.precision);
  name_of(problem.norm);
  name_of(problem.wire);
  if (problem.decomposition.scheme == Scheme::grid) {
    validate_grid(problem.decomposition.grid, count(problem.shape), ranks);
  } else if (problem.decomposition.scheme == pencil && count(problem.shape) < 3) {
    fail<BadRequest>("pencils need 3 axes or more, and the shape is {}; use slabs", crossed(problem.shape));
  }
}

std::vector<Kind> axis_kinds(const Problem& problem) {
  if (problem.kind.list.size() != 1) return problem.kind.list;
  const Kind whole = problem.kind.list.front();
  std::vector<Kind> kinds(problem.shape.size(), whole == r2c ? c2c : whole);
  kinds.back() = whole;
  return kinds;
}

}  // namespace wefft
