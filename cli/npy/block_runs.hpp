// Where a block's elements lie in a .npy file. A file without a batch axis is a batch of one.
#pragma once

#include <algorithm>
#include <vector>

#include "cli/npy/host_block.hpp"
#include "cli/npy/npy_header.hpp"

namespace wefft::cli {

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
  BlockRuns(const NpyHeader& header, const HostBlock& block);

  /// Calls `visit` with the runs between the file's elements `begin` and `end`. A run that crosses either is cut there.
  template <class Visit>
  void for_each(Index begin, Index end, const Visit& visit) const {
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

  /// The file's fastest dimension comes first. A run's offsets are the sums of one entry's from each dimension.
  std::vector<Dimension> dimensions_;
  Index first_in_block_;
  Index runs_ = 0;
};

}  // namespace wefft::cli
