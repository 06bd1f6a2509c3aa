#include "runtime/team/failure_detector.hpp"

#include <fmt/core.h>

namespace wefft {
namespace {

// Shorter waits are too common to be worth a notice.
constexpr std::chrono::milliseconds kSuspiciousWait{500};

}  // namespace

bool FailureDetector::Limit::lower_to(std::int64_t reached, int by_rank) {
  if (reached >= count) return false;
  *this = {reached, by_rank};
  return true;
}

void FailureDetector::announce_failure(const std::string& reason) {
  Notice notice{Notice::Kind::failed, rank_};
  reason.copy(notice.reason.data(), notice.reason.size() - 1);
  notices_.send(notice);
}

void FailureDetector::announce_leaving(std::int64_t executions) {
  notices_.send({Notice::Kind::leaves, rank_, calls_.host_calls(), executions});
}

std::string FailureDetector::take(const NoticeTree::Arrival& arrival) {
  if (!arrival.notice) {
    if (leavers_.contains(arrival.from)) return {};
    return fmt::format(
        "rank {} has died, or ended without MPI_Finalize or closing its context; look for its own message",
        arrival.from);
  }
  const Notice& notice = *arrival.notice;
  switch (notice.kind) {
    case Notice::Kind::failed: return notice.reason.data();
    case Notice::Kind::waits: waits_[arrival.from] = notice; break;
    case Notice::Kind::leaves: {
      if (notice.rank == arrival.from) leavers_.insert(arrival.from);
      // Ranks usually leave at the same point, and only the first is news.
      const bool has_fewer_calls = most_calls_.lower_to(notice.calls, notice.rank);
      if (most_executions_.lower_to(notice.executions, notice.rank) || has_fewer_calls)
        notices_.send(notice, arrival.from);
    }
  }
  return {};
}

// If any two ranks differ then so do two neighbours, and one of those has made at least as many calls as the other.
std::string FailureDetector::compare_calls() {
  for (const auto& [neighbour, wait] : waits_) {
    const std::optional<std::uint64_t> own = calls_.fingerprint(wait.calls);
    if (own.value_or(wait.fingerprint) == wait.fingerprint) continue;
    return describe_mismatch(rank_, CallLog::describe(*own), neighbour, CallLog::describe(wait.fingerprint));
  }
  return {};
}

std::string FailureDetector::poll(const Progress& progress) {
  for (const NoticeTree::Arrival& arrival : notices_.receive()) {
    if (std::string reason = take(arrival); !reason.empty()) return reason;
  }
  if (std::string reason = compare_calls(); !reason.empty()) return reason;
  if (!progress.waited) return {};
  for (const auto& [own, most] :
       {std::pair{calls_.host_calls(), most_calls_}, {progress.executions, most_executions_}}) {
    if (own <= most.count) continue;
    return fmt::format("rank {} has left without making this call; look for its own message", most.rank);
  }
  const std::int64_t calls = calls_.size();
  const std::optional<std::uint64_t> fingerprint = calls_.fingerprint(calls);
  if (*progress.waited > kSuspiciousWait && fingerprint && std::exchange(calls_reported_, calls) != calls) {
    notices_.send({.kind = Notice::Kind::waits, .rank = rank_, .calls = calls, .fingerprint = *fingerprint});
  }
  return {};
}

}  // namespace wefft
