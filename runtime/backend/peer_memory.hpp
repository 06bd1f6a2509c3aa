// The workspaces of a rank's peers, mapped into its process.
#pragma once

#include <map>

#include "runtime/backend/backend.hpp"

namespace wefft {

class PeerMemory {
 public:
  /// Collective. `own` is this rank's workspace.
  PeerMemory(Team& team, Backend& backend, const Groups& peers, const SharedMemory& own);
  PeerMemory(const PeerMemory&) = delete;
  PeerMemory& operator=(const PeerMemory&) = delete;
  /// This is not collective. CUDA wants memory unmapped before its owner frees it, so if the peers are not about to do
  /// that, `own` stays until a later `free_unmapped_memory`.
  ~PeerMemory();

  /// The peers' workspaces, by rank.
  const std::map<int, Memory>& workspaces() const { return workspaces_; }

 private:
  Watchdog& watchdog_;
  Memory own_;
  std::map<int, Memory> workspaces_;
  /// Counts the ranks of the group that have unmapped the others.
  Memory unmapped_;
};

void free_unmapped_memory();

}  // namespace wefft
