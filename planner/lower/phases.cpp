#include "planner/lower/phases.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/base/partition.hpp"
#include "planner/lower/sphere.hpp"
#include "planner/problem/storage.hpp"

namespace wefft {
namespace {

// The sides go to `dims` in turn. If there are too many, the last ones become one.
Distribution grid_on(std::vector<int> grid, const Order& dims, int all_dims) {
  for (; grid.size() > dims.size(); grid.pop_back()) grid[grid.size() - 2] *= grid.back();
  const Distribution leading = grid_distribution(grid, all_dims);
  Distribution distribution(all_dims);
  for (int side = 0; side < count(grid); ++side) distribution[dims[side]] = leading[side + 1];
  return distribution;
}

// Where the decomposition would put the input.
Distribution decomposed(const Problem& problem, const std::vector<int>& grid) {
  const int dims = count(problem.shape) + 1;
  return problem.decomposition.scheme == Scheme::grid ? grid_distribution(grid, dims)
                                                      : grid_on(grid, axis_sequence(problem), dims);
}

bool has_boxes_and_decomposition(const Problem& problem) {
  return !problem.input.blocks.empty() && problem.decomposition.scheme != Scheme::automatic;
}

// Whether the distribution has the sides of this grid, on whichever axes.
bool has_sides(const Distribution& distribution, std::vector<int> grid) {
  std::vector<int> sides;
  for (const GridSide& side : distribution.sides) sides.push_back(side.parts);
  std::erase(sides, 1);
  std::erase(grid, 1);
  return !distribution.partition && std::ranges::is_permutation(sides, grid);
}

Distribution on_first_rank(const Extents& shape, int ranks) {
  std::vector<Box> boxes(ranks, {Extents(shape.size()), Extents(shape.size())});
  boxes.front().extent = shape;
  return listed_distribution({shape, std::move(boxes)});
}

class Router {
 public:
  Router(const Problem& problem, const std::vector<int>& grid)
      : dimensions_(problem), grid_(grid), sequence_(axis_sequence(problem)) {
    if (problem.whole_axis) whole_ = *problem.whole_axis + 1;
    std::copy_if(sequence_.rbegin(), sequence_.rend(), std::back_inserter(pending_),
                 [&](int dim) { return dimensions_.kinds[dim] != Kind::none; });
    const Distribution input = input_distribution(problem, grid);
    phases_ = {{input, {}}};
    output_ = given_distribution(problem.output, dimensions_.spectrum);
    if (problem.output_distribution == OutputDistribution::input) output_ = as_output(input);
    if (has_boxes_and_decomposition(problem)) {
      leaves_input_grid_ = !has_sides(input, grid);
      // A reshape transforms nothing, so its decomposition is that of its output.
      if (!output_ && pending_.empty()) {
        output_ = decomposed(problem, grid);
        if (whole_ && (*output_)[*whole_].parts > 1) output_ = gathered(*output_, *whole_);
        whole_.reset();
      }
    }
    // A lone axis has no other to hand its side of the grid to.
    if (!output_ && !whole_ && sequence_.size() == 1) output_ = grid_distribution(grid, input.size());
    if (output_ && output_->partition && input.partition && has_same_boxes(input, *output_)) output_ = input;
  }

  std::vector<Phase> phases() && {
    for (transform_here(); !pending_.empty(); transform_here()) {
      const bool ends_there =
          output_ && std::ranges::all_of(pending_, [&](int dim) { return (*output_)[dim].parts == 1; });
      phases_.push_back({ends_there ? *output_ : gathered(here(), next_to_gather()), {}});
    }
    if (whole_ && here()[*whole_].parts > 1) phases_.push_back({gathered(here(), *whole_), {}});
    if (output_ && here() != *output_) phases_.push_back({*output_, {}});
    return std::move(phases_);
  }

  // Makes `dim` whole by moving its side of the grid to the next whole axis, and to `whole_` only if there is no other.
  Distribution gathered(const Distribution& from, int dim) const {
    Order others = sequence_;
    std::rotate(others.begin(), std::find(others.begin(), others.end(), dim), others.end());
    std::erase_if(others, [&](int other) { return from[other].parts > 1; });
    const bool needs_grid = from.partition || (leaves_input_grid_ && from == phases_.front().distribution);
    if (needs_grid || others.empty()) return on_new_grid(dim);
    Distribution distribution = from;
    std::swap(distribution[dim], distribution[others.front() == whole_ && others.size() > 1 ? others[1] : others[0]]);
    return distribution;
  }

 private:
  const Distribution& here() const { return phases_.back().distribution; }

  bool has_same_boxes(const Distribution& input, const Distribution& output) const {
    for (int rank = 0; rank < input.ranks(); ++rank) {
      if (block_of(dimensions_.spectrum, input, rank) != block_of(dimensions_.spectrum, output, rank)) return false;
    }
    return input.sides == output.sides;
  }

  const Distribution& as_output(const Distribution& input) const {
    for (int dim = 0; input.partition && dim < input.size(); ++dim) {
      if (input[dim].parts == 1 || dimensions_.real_space[dim] == dimensions_.spectrum[dim]) continue;
      fail<BadRequest>(
          "the output cannot have the input's boxes, since they split axis {}, whose length changes; give its own",
          dim - 1);
    }
    return input;
  }

  void transform_here() {
    for (int dim : std::vector(pending_)) {
      const bool data_is_real = dimensions_.real_dim && contains(pending_, *dimensions_.real_dim);
      if (here()[dim].parts > 1 || (dimensions_.kinds[dim] == c2c && data_is_real)) continue;
      phases_.back().dims.push_back(dim);
      std::erase(pending_, dim);
    }
  }

  // A dimension that must end up whole waits to the end.
  int next_to_gather() const {
    const bool can_wait = pending_.front() == whole_ && pending_.size() > 1 && pending_.front() != dimensions_.real_dim;
    return pending_[can_wait ? 1 : 0];
  }

  // Bricks and the caller's boxes have no side that could move. The axes that are done are the first to be cut.
  Distribution on_new_grid(int whole_dim) const {
    Order dims = sequence_;
    std::erase(dims, whole_dim);
    if (dims.empty()) return on_first_rank(dimensions_.real_space, grid_.front());
    std::stable_partition(dims.begin(), dims.end(), [&](int dim) { return !contains(pending_, dim) && dim != whole_; });
    return grid_on(grid_, dims, here().size());
  }

  Dimensions dimensions_;
  const std::vector<int>& grid_;
  Order sequence_;
  std::optional<int> whole_;
  std::optional<Distribution> output_;
  /// The input's boxes may be those of a grid, but the problem names another.
  bool leaves_input_grid_ = false;
  /// The dimensions that are still to be transformed, in the order that they would take if all were whole.
  std::vector<int> pending_;
  std::vector<Phase> phases_;
};

}  // namespace

Order axis_sequence(const Problem& problem) {
  const std::vector<Kind> kinds = axis_kinds(problem);
  Order sequence = order_of(problem.input, count(kinds));
  std::erase(sequence, 0);
  const auto real = std::ranges::find_if(sequence, [&](int dim) { return kinds[dim - 1] == r2c; });
  if (std::any_of(real, sequence.end(), [&](int dim) { return kinds[dim - 1] == c2c; })) {
    std::rotate(real, real + 1, sequence.end());
  }
  return sequence;
}

Distribution input_distribution(const Problem& problem, const std::vector<int>& grid) {
  const std::optional<Distribution> given = given_distribution(problem.input, Dimensions(problem).real_space);
  return given ? *given : decomposed(problem, grid);
}

bool bypasses_decomposition(const Problem& problem, const std::vector<int>& grid, const std::vector<Phase>& phases) {
  if (!has_boxes_and_decomposition(problem) || phases.front().distribution == decomposed(problem, grid)) return false;
  return std::none_of(phases.begin() + 1, phases.end(),
                      [&](const Phase& phase) { return has_sides(phase.distribution, grid); });
}

std::vector<Phase> phases_of(const Problem& problem, const std::vector<int>& grid) {
  return problem.sphere ? sphere_phases(problem, grid) : Router(problem, grid).phases();
}

Distribution gathered(const Problem& problem, const std::vector<int>& grid, const Distribution& here, int dim) {
  return Router(problem, grid).gathered(here, dim);
}

}  // namespace wefft
