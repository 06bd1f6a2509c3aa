// Boxes, and how ranks divide an array into them.
//
// Inside the planner an array has *dimensions*: the batch is dimension 0, and axis `a` is dimension `a + 1`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "planner/base/containers.hpp"
#include "wefft/problem.hpp"

namespace wefft {

using Index = std::int64_t;
using Extents = std::vector<Index>;
/// An order lists dimensions from the slowest in memory to the fastest.
using Order = std::vector<int>;

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index multiple) { return ceil_div(a, multiple) * multiple; }
/// Both lists ascend. A prime is listed as often as it divides the number.
Extents prime_factors(Index number);
Extents divisors_of(Index number);

inline Direction opposite(Direction direction) {
  return direction == Direction::forward ? Direction::backward : Direction::forward;
}

Index product(const Extents& extents);
inline Index volume(const Box& box) { return product(box.extent); }
Box intersect(const Box& a, const Box& b);
Box without_batch(const Box& box);

Order natural_order(int dims);
Extents dense_strides(const Extents& extents, const Order& order);
/// Whether no two points share an element: each stride steps over all that the smaller ones reach.
bool is_one_to_one(const Extents& extents, const Extents& strides);

/// Where a block starts if `length` points are cut into `parts`, of which the first `length % parts` hold one more.
constexpr Index block_start(Index length, Index parts, Index block) {
  return block * (length / parts) + std::min(block, length % parts);
}

/// Calls `visit(i, j)` for each `a[i]` that shares a point with `b[j]`, without trying every pair.
void for_each_overlap(std::span<const Box* const> a, std::span<const Box* const> b,
                      const std::function<void(int, int)>& visit);

/// One side of a process grid, which cuts a dimension into `parts` blocks.
struct GridSide {
  int parts = 1;
  /// The difference between the ranks that hold neighbouring blocks.
  int rank_stride = 0;

  int block_of_rank(int rank) const { return parts == 1 ? 0 : rank / rank_stride % parts; }
  Index block_start(Index length, int block) const { return wefft::block_start(length, parts, block); }
  int block_of_point(Index length, Index point) const;
  bool operator==(const GridSide&) const = default;
};

struct Partition;

/// Which rank has which box: the blocks of a process grid, with a side for each dimension, or a list of boxes.
struct Distribution {
  Distribution() = default;
  /// Every dimension is whole.
  explicit Distribution(std::size_t dims) : sides(dims) {}
  Distribution(std::initializer_list<GridSide> each) : sides(each) {}

  std::vector<GridSide> sides;
  /// If there is a list of boxes, the sides say only whether a dimension is whole.
  std::shared_ptr<const Partition> partition;

  GridSide& operator[](int dim) { return sides[dim]; }
  const GridSide& operator[](int dim) const { return sides[dim]; }
  int size() const { return count(sides); }
  bool empty() const { return sides.empty(); }
  int ranks() const;
  bool operator==(const Distribution&) const = default;
};

/// Whether both put the sides of one process grid on some dimensions.
bool share_grid(const Distribution& a, const Distribution& b);

/// The process grid over the leading axes, with ranks in row-major order.
Distribution grid_distribution(const std::vector<int>& grid, int dims);

Box block_of(const Extents& shape, const Distribution& distribution, int rank);
bool is_whole(const Extents& shape, const Distribution& distribution, int dim);
/// The extents along `dim` that blocks with points have.
Extents block_extents(const Extents& shape, const Distribution& distribution, int dim);

struct Overlap {
  int rank;
  Box box;
};

/// The ranks whose blocks meet `box`, and where. Regular blocks come in row-major order, and cost O(the result) to
/// find; a list of boxes is searched by rank.
std::vector<Overlap> owners_of(const Box& box, const Extents& shape, const Distribution& distribution);

/// A few ranks that between them have every combination of block sizes that any rank has of some shapes, which are
/// distributed on one process grid.
std::vector<int> representative_ranks(const std::vector<std::pair<Extents, Distribution>>& spreads);

}  // namespace wefft
