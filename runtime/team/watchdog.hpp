// Gives up on ranks that do not answer, so that a job fails instead of hanging.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "runtime/memory/memory.hpp"
#include "runtime/team/failure_detector.hpp"
#include "wefft/context.hpp"

namespace wefft {

/// Something that a GPU can wait in while no thread of the caller's is in wefft. The watchdog's thread polls it.
class Watched {
 public:
  virtual ~Watched() = default;

  /// Whether it has been in one wait ever since the last call.
  virtual bool is_stalled() { return false; }
  /// Describes that wait, in words that complete "waited 5 s ...".
  virtual std::string wait() const { return {}; }
  /// What it has seen go wrong, if anything, as the reason to fail. It is asked only while something is stalled.
  virtual std::string fault() const { return {}; }
  /// How many times the GPU has begun to run it.
  virtual std::int64_t executions() const { return 0; }
  /// Makes NaN of the results that are still to come. Nothing is released before all have done this.
  virtual void spoil() {}
  /// Ends its waits, now and for good.
  virtual void release() = 0;
};

class Watchdog {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::size_t kSharedFailureBytes = 512;

  Watchdog(int rank, const ContextOptions& options, bool is_alone = false);

  /// Ranks fail together through this zeroed memory of `kSharedFailureBytes`. A rank that gives up goes on with wrong
  /// data, so all that it can store into must know first.
  void share_failure(Memory memory) { shared_failure_ = std::move(memory); }
  /// Through the notices, all ranks learn at once of one that has died, failed, left or made other calls.
  void listen_to(NoticeTree notices);
  void set_timeout(std::chrono::duration<double> timeout) { timeout_seconds_ = timeout.count(); }

  /// Sends a message to the caller's log.
  void log(const std::string& message) const { log_(message); }

  /// Each call that involves other ranks is noted before it waits.
  CallLog& calls() { return calls_; }
  /// Tells the others that this rank makes no more calls. `drain` waits for the GPU, where that may still be at work.
  void leave(const std::function<void()>& drain);
  /// Throws `LinkError` if the caller interrupts. The caller's thread calls this during a long wait.
  void check_interrupt(const std::function<std::string()>& wait = [] { return "for its GPU"; });

  bool has_failed();
  /// Throws `LinkError` if the context has failed.
  void check();
  /// Logs, tells the other ranks and releases all waits. `cause` completes "rank 3 ...".
  void fail_because(const std::string& cause);
  /// Fails the context in the same way, and throws `LinkError`.
  [[noreturn]] void give_up(const std::string& cause);

  /// Links are released first, so that what other releases let through cannot leave the node.
  enum class Role { link, signals };
  void watch(Watched& watched, Role role);
  void forget(Watched& watched);

  /// A loop that polls calls this each time round. It gives up if `since` is too long ago, the wait is hopeless, or the
  /// caller interrupts. `wait` completes "waited 5 s ...".
  void keep_waiting(Clock::time_point since, const std::function<std::string()>& wait);
  /// Polls `is_over` in such a loop.
  void wait_until(const std::function<bool()>& is_over, const char* wait);
  /// Waits for a call that cannot be polled. It runs on a thread that may be left behind, so it must own all that it
  /// uses. An error fails the context, since the other ranks are then stuck in the same call.
  void run_with_timeout(const std::string& wait, std::function<void()> call);

 private:
  struct Entry {
    Watched* watched;
    Role role;
    Clock::time_point moving_at;
    bool is_stalled = false;
  };

  bool is_overdue(Clock::time_point since) const;
  std::string waited(const std::string& wait) const;
  void follow_shared_failure(const std::function<std::string()>& own_wait);
  /// `cause` is what the first rank to fail gave as its reason.
  void follow(const std::string& cause, const std::function<std::string()>& own_wait);
  void fail(const std::string& reason, const std::string& cause);
  std::int64_t executions() const;
  void ask_detector(std::optional<Clock::time_point> waiting_since, const std::function<std::string()>& own_wait);
  void start_monitor();
  void monitor(const std::stop_token& stop);

  int rank_;
  bool is_alone_;
  std::atomic<double> timeout_seconds_;
  std::function<void(const std::string&)> log_;
  std::function<bool()> interrupted_;
  Memory shared_failure_;
  CallLog calls_;
  /// When the caller's thread last checked for an interrupt or a failure during a wait.
  Clock::time_point checked_at_;

  /// `reason_` is set first, and only once.
  std::atomic<bool> failed_ = false;
  std::string reason_;

  std::recursive_mutex mutex_;
  std::vector<Entry> entries_;
  /// The executions of what is no longer watched.
  std::int64_t past_executions_ = 0;
  std::optional<FailureDetector> detector_;
  /// The thread is the last member, so that it stops before the others are destroyed.
  std::jthread thread_;
};

}  // namespace wefft
