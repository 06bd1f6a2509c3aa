#include "runtime/team/watchdog.hpp"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <cstdio>

#include "planner/base/fail.hpp"
#include "runtime/team/detached.hpp"

namespace wefft {
namespace {

constexpr std::chrono::milliseconds kMonitorPeriod{50};
constexpr std::chrono::milliseconds kLongestWriting{250};
constexpr auto kNoticePeriod = 3 * kMonitorPeriod;

struct SharedFailure {
  enum State : int { none, being_written, written };

  std::atomic<State> state;
  /// The steady clock is the same in all processes of a node.
  Watchdog::Clock::time_point release_at;
  std::array<char, Watchdog::kSharedFailureBytes - 2 * sizeof release_at> reason;
};

}  // namespace

Watchdog::Watchdog(int rank, const ContextOptions& options, bool is_alone)
    : rank_(rank),
      is_alone_(is_alone),
      timeout_seconds_(options.timeout.count()),
      log_(options.log),
      interrupted_(options.interrupted) {
  if (!log_) log_ = [](const std::string& reason) { std::fprintf(stderr, "wefft: %s\n", reason.c_str()); };
}

void Watchdog::follow_shared_failure(const std::function<std::string()>& own_wait) {
  const auto* shared = reinterpret_cast<const SharedFailure*>(shared_failure_.get());
  if (failed_ || shared == nullptr || shared->state == SharedFailure::none) return;
  // Ranks time out together, so one is often still writing. It may also die there.
  const Clock::time_point deadline = Clock::now() + kLongestWriting;
  while (shared->state != SharedFailure::written && Clock::now() < deadline) std::this_thread::yield();
  follow(shared->state == SharedFailure::written ? shared->reason.data() : "another rank gave up", own_wait);
}

// The rank that gave up first may have waited for one that was only held up, so each adds whom it waits for itself.
void Watchdog::follow(const std::string& cause, const std::function<std::string()>& own_wait) {
  const std::lock_guard lock(mutex_);
  std::string wait = own_wait ? own_wait() : "";
  for (const Entry& entry : entries_) {
    if (wait.empty() && entry.is_stalled) wait = entry.watched->wait();
  }
  fail(fmt::format("rank {}{} stops because {}", rank_, wait.empty() ? "" : ", which waits " + wait + ",", cause),
       cause);
}

void Watchdog::listen_to(NoticeTree notices) {
  const std::lock_guard lock(mutex_);
  detector_.emplace(rank_, calls_, std::move(notices));
  start_monitor();
}

void Watchdog::leave(const std::function<void()>& drain) {
  std::unique_lock lock(mutex_);
  if (!detector_ || failed_) return;
  if (std::ranges::any_of(entries_, [](const Entry& entry) { return entry.role == Role::signals; })) {
    detector_->announce_leaving(FailureDetector::kStillRunning);
    lock.unlock();
    drain();
    lock.lock();
  }
  detector_->announce_leaving(executions());
}

std::int64_t Watchdog::executions() const {
  std::int64_t all = past_executions_;
  for (const Entry& entry : entries_) all += entry.watched->executions();
  return all;
}

void Watchdog::ask_detector(std::optional<Clock::time_point> waiting_since,
                            const std::function<std::string()>& own_wait) {
  const std::lock_guard lock(mutex_);
  if (!detector_ || failed_) return;
  FailureDetector::Progress progress{.executions = executions()};
  if (waiting_since) progress.waited = Clock::now() - *waiting_since;
  if (const std::string cause = detector_->poll(progress); !cause.empty()) follow(cause, own_wait);
}

bool Watchdog::has_failed() {
  follow_shared_failure({});
  return failed_;
}

void Watchdog::check() {
  if (has_failed()) throw LinkError("the context has failed: " + reason_);
}

void Watchdog::fail_because(const std::string& cause) {
  const std::string reason = fmt::format("rank {} {}", rank_, cause);
  fail(reason, reason);
}

void Watchdog::give_up(const std::string& cause) {
  fail_because(cause);
  throw LinkError("the context has failed: " + reason_);
}

void Watchdog::fail(const std::string& reason, const std::string& cause) {
  const std::lock_guard lock(mutex_);
  if (failed_) return;
  reason_ = reason;
  failed_ = true;
  for (const Entry& entry : entries_) entry.watched->spoil();
  auto* shared = reinterpret_cast<SharedFailure*>(shared_failure_.get());
  SharedFailure::State unclaimed = SharedFailure::none;
  if (shared != nullptr && shared->state.compare_exchange_strong(unclaimed, SharedFailure::being_written)) {
    cause.copy(shared->reason.data(), shared->reason.size() - 1);
    shared->release_at = Clock::now() + kNoticePeriod;
    shared->state = SharedFailure::written;
  }
  if (detector_) detector_->announce_failure(cause);
  try {
    log_(reason);
  } catch (...) {
    // The waits must end whatever the caller's function does.
  }
  // A rank that is released signals as if all were well, so the node's ranks cut their links at the same time.
  if (shared != nullptr && shared->state == SharedFailure::written && !entries_.empty()) {
    std::this_thread::sleep_until(std::min(shared->release_at, Clock::now() + kNoticePeriod));
  }
  for (const Entry& entry : entries_) entry.watched->release();
}

void Watchdog::watch(Watched& watched, Role role) {
  const std::lock_guard lock(mutex_);
  entries_.insert(role == Role::link ? entries_.begin() : entries_.end(), {&watched, role, Clock::now()});
  start_monitor();
  if (!failed_) return;
  watched.spoil();
  watched.release();
}

void Watchdog::start_monitor() {
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { monitor(stop); });
}

void Watchdog::forget(Watched& watched) {
  const std::lock_guard lock(mutex_);
  if (std::erase_if(entries_, [&](const Entry& entry) { return entry.watched == &watched; }) > 0)
    past_executions_ += watched.executions();
}

bool Watchdog::is_overdue(Clock::time_point since) const {
  return std::chrono::duration<double>(Clock::now() - since).count() > timeout_seconds_;
}

std::string Watchdog::waited(const std::string& wait) const {
  return fmt::format(
      "waited {:g} s {}. A rank has died, stalled or not made the same call; if it is only slow, raise the time-out",
      timeout_seconds_.load(), wait);
}

void Watchdog::monitor(const std::stop_token& stop) {
  std::condition_variable_any timer;
  std::unique_lock lock(mutex_);
  while (!timer.wait_for(lock, stop, kMonitorPeriod, [&] { return stop.stop_requested(); }) && !has_failed()) {
    std::optional<Clock::time_point> waiting_since;
    for (Entry& entry : entries_) {
      entry.is_stalled = entry.watched->is_stalled();
      if (!entry.is_stalled) entry.moving_at = Clock::now();
      if (entry.is_stalled) waiting_since = std::min(entry.moving_at, waiting_since.value_or(entry.moving_at));
      if (is_overdue(entry.moving_at)) fail_because(waited(entry.watched->wait()));
    }
    ask_detector(waiting_since, {});
    for (const Entry& entry : entries_) {
      if (!waiting_since || failed_) break;
      if (const std::string fault = entry.watched->fault(); !fault.empty()) follow(fault, {});
    }
  }
}

void Watchdog::check_interrupt(const std::function<std::string()>& wait) {
  if (!interrupted_ || !interrupted_()) return;
  // A process that is alone is out of step with nobody, so its context stays usable.
  if (is_alone_) throw LinkError(fmt::format("the wait {} was interrupted", wait()));
  give_up("was interrupted while it waited " + wait());
}

void Watchdog::keep_waiting(Clock::time_point since, const std::function<std::string()>& wait) {
  follow_shared_failure(wait);
  if (const Clock::time_point now = Clock::now(); now - std::max(since, checked_at_) > kMonitorPeriod) {
    checked_at_ = now;
    check_interrupt(wait);
    ask_detector(since, wait);
  }
  check();
  if (is_overdue(since)) give_up(waited(wait()));
  std::this_thread::yield();
}

void Watchdog::wait_until(const std::function<bool()>& is_over, const char* wait) {
  for (const Clock::time_point since = Clock::now(); !is_over();) keep_waiting(since, [wait] { return wait; });
}

void Watchdog::run_with_timeout(const std::string& wait, std::function<void()> call) {
  std::future<void> result = run_detached(std::move(call));
  const Clock::time_point start = Clock::now();
  while (result.wait_for(kMonitorPeriod) != std::future_status::ready) keep_waiting(start, [&] { return wait; });
  try {
    result.get();
  } catch (const Error& error) {
    give_up(fmt::format("failed while waiting {}: {}", wait, error.what()));
  }
}

}  // namespace wefft
