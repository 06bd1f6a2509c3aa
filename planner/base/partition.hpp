// Distributions that are lists of boxes, as callers give them and as spheres need them.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "planner/base/geometry.hpp"

namespace wefft {

/// One box for each rank. They tile `shape`; an array of another shape differs only where they are all whole.
struct Partition {
  Partition(Extents whole, std::vector<Box> of_ranks);

  Extents shape;
  /// An empty one has no extent along any axis.
  std::vector<Box> boxes;
  /// By dimension: the extents that occur in boxes with points, ascending.
  std::vector<Extents> extents;
  /// The same ranks' boxes of an array that lists their points otherwise, as a sphere's modes list its columns.
  std::shared_ptr<const Partition> twin;

  /// Of any batch.
  const Partition& for_shape(const Extents& other) const {
    return twin && std::equal(other.begin() + 1, other.end(), twin->shape.begin() + 1) ? *twin : *this;
  }
  bool is_whole(int dim) const { return extents[dim].front() == shape[dim]; }
};

Distribution listed_distribution(Partition partition);

/// Regular if the boxes are the blocks of a process grid, since kernels then need no tables.
Distribution distribution_of(const Extents& shape, std::vector<Box> boxes);

}  // namespace wefft
