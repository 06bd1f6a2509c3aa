// How a run of nodes takes its arrays part by part.
#pragma once

#include <vector>

#include "planner/base/geometry.hpp"

namespace wefft {

/// The parts of a whole array are *chunks*, which let one travel while the next is computed. The parts of an array that
/// never exists whole are *slices*, which take turns in a small ring.
struct Split {
  /// A rank's block, or each of its messages, is cut along this dimension as blocks are.
  int dim = 0;
  Index parts = 1;
  /// Slower dimensions that are cut too, the slowest first.
  std::vector<Split> outer = {};
  /// The slices of the node's outputs that are alive at once, or 0 if the outputs are whole.
  int alive = 0;

  Index all_parts() const;
  Index parts_along(int along) const;
  bool cuts_like(const Split& other) const { return dim == other.dim && parts == other.parts; }

  /// Parts are numbered in the order of memory, and the first is the largest. If `grain` is given, each dimension is
  /// cut at multiples of it, and not at all where it is 0.
  Box part(Box box, Index number, const Extents& grain = {}) const;
};

}  // namespace wefft
