// Chooses the slices into which a round is cut, and plans them.
#pragma once

#include <functional>

#include "planner/planner.hpp"
#include "planner/streaming/rounds.hpp"

namespace wefft {

/// Gives the workspace that the plan of a slice needs, the library's included.
using WorkspaceMeter = std::function<Index(const Blueprint& slice)>;

struct SlicedRound : Round {
  /// The split cuts `extents()`. One slice is uploaded or downloaded while another is transformed.
  Split split = {};
  /// There is a plan for each size of slice, and there are at most two sizes.
  std::vector<Blueprint> plans = {};
  /// The workspace of those plans, and the arrays of one slice.
  Index work_bytes = 0;
  Index slice_bytes = 0;

  Box slice(Index number) const;
  int plan_of(const Box& box) const { return box.extent == slice(0).extent ? 0 : 1; }
  /// The bytes of the shortest contiguous run in the upload or the download of a slice.
  Index shortest_run() const;
};

/// Plans slices of about `bytes`, or smaller ones until they fit in `limit`. If none does, it gives the smallest.
SlicedRound plan_slices(const Round& round, Index bytes, Index limit, const Machine& one_gpu, const Choices& choices,
                        const WorkspaceMeter& meter);

}  // namespace wefft
