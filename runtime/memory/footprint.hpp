// The bytes that an array's points take in memory, and whether two arrays share any.
#pragma once

#include <vector>

#include "planner/ir/program.hpp"

namespace wefft {

/// Its offsets count bytes from the array's pointer. It leaves out the gaps between the points.
class Footprint {
 public:
  /// `count` steps of `stride` bytes, or any fewer.
  struct Steps {
    Index stride;
    Index count;
  };

  Footprint() = default;
  /// The footprint of an array without gaps.
  explicit Footprint(Index bytes);

  /// The strides of `points` must not be negative.
  void add(const Piece& points, Index element_bytes);

  bool empty() const { return parts_.empty(); }
  Index first() const { return first_; }
  Index end() const { return end_; }

  /// Whether the arrays share a byte if the other's pointer is `distance` bytes after this one's. It is exact.
  bool overlaps(const Footprint& other, Index distance) const;

 private:
  /// Its bytes are `first` plus any steps.
  struct Lattice {
    Index first;
    Index last;
    std::vector<Steps> steps;
  };

  std::vector<Lattice> parts_;
  Index first_ = 0;
  Index end_ = 0;
};

}  // namespace wefft
