// One rank's steps for the nodes of a halo.
#pragma once

#include <map>

#include "planner/emit/local_values.hpp"

namespace wefft {

/// Writing them costs O(the rank's contacts), and as much again for each peer whose inbox it stores into.
class HaloSteps {
 public:
  /// Gives the values their ghosts, and the inbox and the outbox the sizes of this rank's messages.
  /// The halo's nodes start at `first`.
  HaloSteps(const Schedule& schedule, LocalValues& values, int rank, int first);

  int last_node() const { return last_; }

  MoveStep pack() const;
  ExchangeStep exchange() const;
  MoveStep unpack() const;
  /// The halo's steps end before `end_step`.
  HaloOutline outline(int end_step) const;

 private:
  /// All that one rank sends another, or receives from it.
  struct MessageRun {
    Index offset = 0;
    Index size = 0;
  };
  using Runs = std::map<int, MessageRun>;

  int sender_of(const Contact& contact) const { return fills_ ? contact.owner : contact.holder; }
  int receiver_of(const Contact& contact) const { return fills_ ? contact.holder : contact.owner; }
  bool are_peers(int a, int b) const { return schedule_.links.peers.joins(a, b); }
  bool is_direct(int a, int b) const { return a == b || (moves_.fills_peers() && are_peers(a, b)); }

  std::vector<Contact> incoming_of(int rank) const;
  Runs runs_of(const std::vector<Contact>& contacts, int rank, bool of_inbox) const;
  Piece in_run(const Contact& contact, int rank, int value, Index& offset) const;

  const Schedule& schedule_;
  const MovesNode& moves_;
  const Neighbourhood& halo_;
  const DistributedArray& array_;
  int rank_;
  bool fills_;
  int last_;
  MoveForm form_;
  /// These are numbers of the program's values. The schedule may have no inbox and no outbox.
  int source_;
  int result_;
  int inbox_ = -1;
  int outbox_ = -1;
  std::vector<Contact> incoming_;
  std::vector<Contact> outgoing_;
  Runs received_;
  Runs sent_;
};

}  // namespace wefft
