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

  /// The number of ranks in each set.
  int size() const;
  /// The lowest rank in the set of `rank`.
  int leader(int rank) const;

 private:
  /// The sides of the process grid that move to another dimension.
  std::vector<GridSide> moved_;
};

inline bool sends_over_mpi(Transport transport) {
  return transport == Transport::mpi || transport == Transport::peer_and_mpi;
}

/// A transport's two parts: direct access between peers, and messages between all other ranks.
struct Links {
  /// The ranks that reach into each other's memory.
  Groups peers;
  /// The transport of all other pairs: `nccl`, `mpi` or `copy`.
  Transport link = Transport::copy;
  /// See `Machine::peer_loads`.
  bool peer_loads = true;

  Transport between(int a, int b) const { return peers.joins(a, b) ? Transport::peer : link; }
};

/// The transport between ranks that are not peers, unless the caller names one.
Transport best_link(const Machine& machine);

/// `transport` may be automatic. Throws `Unsupported` with the reason if the machine lacks its link.
Links links_of(const Machine& machine, Transport transport);

/// How the pairs of ranks that trade data are joined.
struct Pairs {
  /// Two ranks that trade data and are not peers, if there are any.
  std::optional<std::pair<int, int>> apart = {};
  bool has_peers = false;
};

/// The pairs that trade data when an array passes from one distribution to another.
Pairs pairs_between(const Distribution& from, const Distribution& to, const Groups& peers);

/// The transport that joins these pairs, which is never automatic. Throws `Unsupported` with the reason.
Transport settle_transport(const Machine& machine, const Pairs& pairs, Transport asked);

}  // namespace wefft
