// How a run of nodes takes its arrays part by part.
#pragma once

#include <optional>
#include <vector>

#include "planner/ir/shuffle.hpp"

namespace wefft {

/// A node may take its first part in the chunks of the node before, so that it starts before that ends.
struct Head {
  int dim = 0;
  int chunks = 1;
};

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
  /// Parts start at multiples of this many points from the block's start, which keeps the parts of a row aligned.
  Index multiple = 1;
  /// Each part is half of what is left, and the last is all of that. Otherwise they are alike.
  bool tapers = false;
  Head head = {};
  /// A ring has this if its exchange gathers or scatters `dim`. Each of its slices is then a distributed array of its
  /// own, and the array in which the dimension is whole has the slices one after another.
  std::optional<Shuffle> shuffle = {};

  Index all_parts() const;
  Index parts_along(int along) const;
  bool cuts_like(const Split& other) const { return dim == other.dim && parts == other.parts; }

  /// Parts are numbered in the order of memory, and the first is the largest. If `grain` is given, each dimension is
  /// cut at multiples of it, and not at all where it is 0.
  Box part(Box box, Index number, const Extents& grain = {}) const;
  /// The extents of all parts that are not empty, of blocks with these extents.
  Extents part_extents(const Extents& blocks) const;

  bool has_head() const { return head.chunks > 1; }
  /// A node has a step for each chunk of its first part, and then one for each other part.
  int steps() const { return last_step_of(static_cast<int>(all_parts()) - 1) + 1; }
  int first_step_of(int part) const { return part == 0 ? 0 : last_step_of(part); }
  int last_step_of(int part) const { return part + head.chunks - 1; }
  int part_of(int step) const { return std::max(0, step - last_step_of(0)); }
  bool is_in_head(int step) const { return has_head() && part_of(step) == 0; }
  /// The points of a block or message that a step takes.
  Box of_step(const Box& box, int step) const;
};

}  // namespace wefft
