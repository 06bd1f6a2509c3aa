// Which ranks a redistribution joins, and which transport carries the data of each pair.
#pragma once

#include <optional>
#include <vector>

#include "planner/problem/machine.hpp"

namespace wefft {

/// The sets of ranks that trade data when an array passes from one distribution to another. Unless the two
/// share a process grid, all ranks are one set.
class Partners {
 public:
  Partners(const Distribution& from, const Distribution& to);

  /// The ranks in each set.
  int size() const;
  /// The lowest rank of its set.
  int leader(int rank) const;

 private:
  /// The sides of the process grid that move to another dimension.
  std::vector<GridSide> moved_;
};

inline bool sends_over_mpi(Transport transport) {
  return transport == Transport::mpi || transport == Transport::peer_and_mpi;
}

/// A transport in its two parts.
struct Links {
  /// The ranks that reach into each other's memory.
  Groups peers;
  /// What joins all other pairs: `nccl`, `mpi` or `copy`.
  Transport link = Transport::copy;
  /// See `Machine::peer_loads`.
  bool peer_loads = true;

  Transport between(int a, int b) const { return peers.joins(a, b) ? Transport::peer : link; }
};

/// What joins the ranks that are not peers, unless the caller says.
Transport best_link(const Machine& machine);

/// `transport` may be automatic. Throws `Unsupported` with the reason if the machine lacks its link.
Links links_of(const Machine& machine, Transport transport);

/// How the pairs of ranks that trade data are joined.
struct Pairs {
  /// Two that are not peers, if there are any.
  std::optional<std::pair<int, int>> apart = {};
  bool has_peers = false;
};

/// The pairs that trade data when an array passes from one distribution to another.
Pairs pairs_between(const Distribution& from, const Distribution& to, const Groups& peers);

/// The transport that joins these pairs, which is never automatic. Throws `Unsupported` with the reason.
Transport settle_transport(const Machine& machine, const Pairs& pairs, Transport asked);

}  // namespace wefft
