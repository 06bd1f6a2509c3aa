// One rank's steps for the nodes that work on its blocks: kernels, library calls and exchanges.
#pragma once

#include "planner/emit/local_values.hpp"

namespace wefft {

/// Writes one step of one node.
class BlockSteps {
 public:
  BlockSteps(const Schedule& schedule, const LocalValues& values, int rank, int node, int step)
      : schedule_(schedule), values_(values), rank_(rank), index_(node), node_(schedule.nodes[node]), step_(step) {}

  Sweep sweep() const;
  LibraryStep library() const;
  ExchangeStep exchange() const;

 private:
  bool is_sliced(int value) const;
  /// The value's array, or the step's slice where that is an array of its own.
  DistributedArray array_of(int value) const;
  /// The step's part of a block or a message of that array.
  Box own_part(const Box& box, int value) const;
  /// Cuts a piece or message of `value` down to this step's part, and returns whether anything is left.
  bool keep_part(Piece& piece, int value, bool is_message = false) const;
  Map map_of(int value) const;
  Map bypassing_map() const;
  /// Gives each port the points that this step touches.
  void map_ports(Sweep& sweep) const;
  std::vector<Message> messages(int own, int other) const;

  const Schedule& schedule_;
  const LocalValues& values_;
  int rank_;
  int index_;
  const Node& node_;
  int step_;
};

}  // namespace wefft
