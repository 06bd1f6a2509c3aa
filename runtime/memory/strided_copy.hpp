// A copy between two pieces of one box, as runs of bytes.
#pragma once

#include <cstddef>
#include <vector>

#include "planner/ir/program.hpp"

namespace wefft {

struct StridedCopy {
  struct Loop {
    Index count;
    /// The strides count bytes.
    Index from_stride;
    Index to_stride;
  };

  std::byte* to = nullptr;
  const std::byte* from = nullptr;
  Index run_bytes = 0;
  /// The outermost loop comes first.
  std::vector<Loop> loops = {};

  /// The pointers are those of the pieces' values. Its runs follow the memory of `leader`, one of the two.
  static StridedCopy between(std::byte* to, const Piece& target, const std::byte* from, const Piece& source,
                             Index element_bytes, const Piece& leader);

  Index runs() const;
  Index bytes() const { return runs() * run_bytes; }

  /// Calls `visit(to, from)` for the runs from `first` to before `end`.
  template <class Visit>
  void for_each_run(Index first, Index end, const Visit& visit) const {
    const Loop inner = loops.empty() ? Loop{1, 0, 0} : loops.back();
    for (Index run = first; run < end;) {
      Index to_offset = 0;
      Index from_offset = 0;
      Index rest = run;
      for (auto loop = loops.rbegin(); loop != loops.rend(); rest /= loop++->count) {
        to_offset += rest % loop->count * loop->to_stride;
        from_offset += rest % loop->count * loop->from_stride;
      }
      const Index row = std::min(end - run, inner.count - run % inner.count);
      for (Index step = 0; step < row; ++step)
        visit(to + to_offset + step * inner.to_stride, from + from_offset + step * inner.from_stride);
      run += row;
    }
  }

  void run_on_host() const;
  /// These two copy the bytes from `first` to before `end`, counted through all runs, to or from a dense buffer.
  void gather(Index first, Index end, std::byte* dense) const;
  void scatter(Index first, Index end, const std::byte* dense) const;
};

}  // namespace wefft
