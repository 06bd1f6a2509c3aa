// Tries the links between would-be peers with real data, since a driver also reports links that corrupt it.
#pragma once

#include <string>

#include "runtime/backend/backend.hpp"

namespace wefft {

struct PeerCandidates {
  int ranks = 1;
  /// Only the pairs within these groups are tried.
  Groups groups = {};
  /// The ranks that share a device. Their links are not timed, and within one process not tried.
  Groups devices = {};
  /// The caller has chosen the groups, so a link that works is kept however slow it is.
  bool keeps_slow_links = false;
};

struct PeerFindings {
  Groups peers;
  /// Some peers are joined by nothing faster than PCIe.
  bool are_on_pcie = false;
  /// Why some candidates are not peers, and the remedy.
  std::string obstacle = {};
  /// Some candidates could not reach each other's memory, or got wrong data.
  bool has_broken_link = false;
};

/// Collective, with the same result on all ranks. For each pair, a kernel stores a pattern and signals, and the other
/// rank waits, reads it, and loads one from the first. The stores are then timed.
PeerFindings probe_peers(Team& team, Backend& backend, const PeerCandidates& candidates);

}  // namespace wefft
