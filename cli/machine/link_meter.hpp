// Measures the links between ranks, through the transports that a plan would use.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "planner/problem/links.hpp"
#include "runtime/plan/state.hpp"

namespace wefft {

struct RankPair {
  int from = 0;
  int to = 0;

  bool operator==(const RankPair&) const = default;
};

constexpr int kMostRanksMeasured = 16;

/// Up to `kMostRanksMeasured` ranks, all pairs are measured. Beyond that, rank 0 is paired with up to that many ranks
/// of its own node, and with the first rank of up to that many other nodes, both evenly spread.
std::vector<RankPair> pairs_to_measure(const Machine& machine);

struct LinkReading {
  RankPair pair;
  /// The transport is `peer`, `nccl`, `mpi` or `copy`.
  Transport transport = Transport::automatic;
  double bytes_per_second = 0;
  /// Whether every byte arrived as it was sent.
  bool is_right = false;
};

/// Every call is collective, and has the same outcome on all ranks.
class LinkMeter {
 public:
  /// Throws `Unsupported` with the reason if `transport` cannot join all pairs.
  LinkMeter(const Context& context, Transport transport);

  std::size_t message_bytes() const { return workspace_->bytes; }

  /// Sends one way, while the other ranks wait.
  LinkReading measure(RankPair pair);

 private:
  /// Does this process's part in moving one message.
  using Send = std::function<void()>;

  bool is_local(int rank) const;
  std::byte* buffer(int rank) const;
  Send sender_for(RankPair pair, Transport transport) const;
  double seconds_for(const Send& send, int messages) const;

  std::shared_ptr<detail::ContextState> context_;
  Links links_;
  std::shared_ptr<detail::WorkspaceState> workspace_;
  int measurements_ = 0;
};

/// Returns a machine file in which each kind of link has the bandwidth at which the cost model gives its slowest pair's
/// measured rate. The kinds that no pair used keep theirs, and comments say which those are.
std::string measured_machine_file(Machine machine, const std::vector<LinkReading>& readings);

}  // namespace wefft
