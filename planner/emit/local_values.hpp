// One rank's part of a schedule's values.
#pragma once

#include <vector>

#include "planner/ir/schedule.hpp"

namespace wefft {

/// A schedule's value is one value of the program, or one for each of its slices, or for each GPU that holds a block.
class LocalValues {
 public:
  LocalValues(const Schedule& schedule, int rank);

  /// The values are in the order in which they take their memory, and the ports come last.
  std::vector<Value> list;

  /// `part` counts the value's slices, or else its blocks on the program's GPUs.
  int number_of(int value, int part = 0) const { return numbers_[value].first + part * numbers_[value].step; }
  /// The piece that has all of one slice of a value.
  Piece slice(int value, int part) const;

 private:
  struct Numbers {
    int first = 0;
    int step = 0;
  };

  void add_whole(int value, bool stored_by_peers = false);
  void add_slices(int first_node, int end_node);

  const Schedule& schedule_;
  int rank_;
  std::vector<std::string> names_;
  std::vector<Numbers> numbers_;
};

/// Each GPU has a run of neighbouring parts, which is mostly its own block of an array that stays on the GPUs.
struct Turn {
  Turn(const Schedule& schedule, const Split& split, int part);

  int gpu;
  /// The number of the GPU's parts before this one.
  int earlier;
  bool is_last;
};

}  // namespace wefft
