// Finds out at once what a time-out would show only much later: that a rank has died, failed, left or made other calls.
#pragma once

#include <chrono>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "runtime/team/call_log.hpp"
#include "runtime/team/notice_tree.hpp"

namespace wefft {

/// It reports only what is certain, so a rank that is merely slow never fails the others.
class FailureDetector {
 public:
  static constexpr std::int64_t kStillRunning = std::numeric_limits<std::int64_t>::max();

  FailureDetector(int rank, const CallLog& calls, NoticeTree notices)
      : rank_(rank), calls_(calls), notices_(std::move(notices)) {}

  /// What this rank is doing.
  struct Progress {
    /// How long it has been in one wait for other ranks, if it is in one.
    std::optional<std::chrono::duration<double>> waited = {};
    /// The graphs that its GPU has begun, the caller's replays included.
    std::int64_t executions = 0;
  };

  /// Why the context must fail, or nothing. It completes "rank 0 stops because ...".
  std::string poll(const Progress& progress);

  void announce_failure(const std::string& reason);
  /// This rank makes no more calls. It announces that again once it knows its `executions`.
  void announce_leaving(std::int64_t executions);

 private:
  /// The least that any rank which has left got through.
  struct Limit {
    std::int64_t count = kStillRunning;
    int rank = 0;

    bool lower_to(std::int64_t reached, int by_rank);
  };

  std::string take(const NoticeTree::Arrival& arrival);
  std::string compare_calls();

  int rank_;
  const CallLog& calls_;
  NoticeTree notices_;
  Limit most_calls_;
  Limit most_executions_;
  /// The neighbours whose connections may close.
  std::set<int> leavers_;
  /// The last wait that each neighbour has reported, kept until this rank has made as many calls.
  std::map<int, Notice> waits_;
  std::int64_t calls_reported_ = 0;
};

}  // namespace wefft
