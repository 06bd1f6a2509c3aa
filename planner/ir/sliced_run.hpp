// The nodes that hand slices to each other, from one whole array to the next.
#pragma once

#include <optional>

#include "planner/ir/schedule.hpp"

namespace wefft {

class SlicedRun {
 public:
  /// The run that has this node. That is the node alone if it is not sliced.
  SlicedRun(const Schedule& schedule, int node);

  int first;
  int last;

  /// Whether its slices travel between ranks.
  bool has_exchange() const;
  /// The parts by which a node follows the first. Past each exchange it is a ring's worth, which may be under way.
  int delay_of(int node) const;
  /// Suppose that the run's result takes the memory of its source. Then each part of the result overwrites only parts
  /// of the source that are at most this many later, on every rank.
  int lag() const;
  /// Whether the result may take that memory, since the first node is far enough ahead.
  bool returns_to_source() const;

 private:
  bool sends(int node) const;

  const Schedule& schedule_;
};

}  // namespace wefft
