// One rank's steps for the nodes that work on its blocks: kernels, library calls and exchanges.
#pragma once

#include "planner/emit/local_values.hpp"

namespace wefft {

/// Writes one part of one node.
class BlockSteps {
 public:
  BlockSteps(const Schedule& schedule, const LocalValues& values, int rank, int node, int part)
      : schedule_(schedule), values_(values), rank_(rank), index_(node), node_(schedule.nodes[node]), part_(part) {}

  Sweep sweep() const;
  LibraryStep library() const;
  ExchangeStep exchange() const;

 private:
  bool keep_part(Piece& piece) const;
  Map map_of(int value, bool is_slice) const;
  Map bypassing_map() const;
  std::vector<Message> messages(int own, int other) const;

  const Schedule& schedule_;
  const LocalValues& values_;
  int rank_;
  int index_;
  const Node& node_;
  int part_;
};

}  // namespace wefft
