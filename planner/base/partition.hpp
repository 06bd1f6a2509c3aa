// Distributions that are lists of boxes, as callers give them and as spheres need them.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "planner/base/geometry.hpp"

namespace wefft {

/// Each rank has one box, and together they fill `shape`. An array may have other lengths where all boxes are whole.
struct Partition {
  Partition(Extents whole, std::vector<Box> of_ranks);

  Extents shape;
  /// An empty box has no extent along any axis.
  std::vector<Box> boxes;
  /// For each dimension, the extents that boxes with points have along it, in ascending order.
  std::vector<Extents> extents;
  /// The same ranks' boxes of an array that lists their points otherwise, as a sphere's modes list its columns.
  std::shared_ptr<const Partition> twin;

  /// The twin if that has this shape, whatever the batch, and else this partition.
  const Partition& for_shape(const Extents& other) const {
    return twin && std::equal(other.begin() + 1, other.end(), twin->shape.begin() + 1) ? *twin : *this;
  }
  bool is_whole(int dim) const { return extents[dim].front() == shape[dim]; }
};

Distribution listed_distribution(Partition partition);

/// Gives a process grid if the boxes are its blocks, since kernels then need no tables, and else their list.
Distribution distribution_of(const Extents& shape, std::vector<Box> boxes);

}  // namespace wefft
