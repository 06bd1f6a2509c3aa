// Where a block's elements lie in the whole array, which is called the file here.
#pragma once

#include <algorithm>
#include <vector>

#include "runtime/files/rank_block.hpp"

namespace wefft {

/// Elements that are neighbours in the file, and evenly spaced in the block. The members count elements.
struct Run {
  Index in_file = 0;
  Index length = 0;
  Index in_block = 0;
  Index stride = 1;
};

/// The runs of a block, in the file's order.
class BlockRuns {
 public:
  BlockRuns(const WholeArray& whole, const Piece& points, const std::vector<ModePlace>& places);

  /// The number of the block's points in that range of the file.
  Index points_in(ElementRange range) const { return points_before(range.end) - points_before(range.begin); }

  /// Calls `visit` with the runs in a range of the file. A run that crosses one of its ends is cut there.
  template <class Visit>
  void for_each(ElementRange range, const Visit& visit) const {
    const Index begin = range.begin;
    const Index end = range.end;
    for (Index number = first_beyond(begin); number < runs_; ++number) {
      const Run run = run_at(number);
      if (run.in_file >= end) return;
      const Index first = std::max(run.in_file, begin);
      visit(Run{first, std::min(run.in_file + run.length, end) - first,
                run.in_block + (first - run.in_file) * run.stride, run.stride});
    }
  }

 private:
  /// The block along one dimension of the file: runs along the fastest, and single points along the others.
  struct Dimension {
    Index size = 1;
    /// Later runs follow the first by `stride_in_file` in the file, and by `first.stride` in the block.
    Run first;
    Index stride_in_file = 1;
    /// A sphere's modes are not evenly spaced, so their runs are listed.
    std::vector<Run> listed = {};

    Run at(Index number) const;
  };

  Run run_at(Index number) const;
  /// The number of the first run that ends after this element of the file.
  Index first_beyond(Index element) const;
  Index points_before(Index element) const;

  /// The file's fastest dimension comes first. A run's offsets are the sums of one entry's from each dimension.
  std::vector<Dimension> dimensions_;
  /// The points before each run of the fastest dimension, and last those of all its runs.
  Extents points_in_row_ = {0};
  Index first_in_block_;
  Index runs_ = 0;
};

}  // namespace wefft
