// Gives up on ranks that do not answer, so that a job fails instead of hanging.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "runtime/memory.hpp"
#include "wefft/context.hpp"

namespace wefft {

/// Something that a GPU can wait in while no thread of the caller's is in wefft. The watchdog's thread calls these.
class Watched {
 public:
  virtual ~Watched() = default;

  /// Whether it has been in one wait ever since the last call.
  virtual bool is_stalled() { return false; }
  /// Completes "waited 5 s ...".
  virtual std::string wait() const { return {}; }
  /// Ends its waits, now and for good.
  virtual void release() = 0;
};

class Watchdog {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::size_t kVerdictBytes = 512;

  Watchdog(int rank, const ContextOptions& options);
  ~Watchdog();

  /// Through these `kVerdictBytes` zeroed bytes, ranks fail together. A rank that gives up goes on with wrong data,
  /// so all that it can store into must know first.
  void share_verdict(Memory memory) { verdict_ = std::move(memory); }
  void set_timeout(std::chrono::duration<double> timeout) { timeout_seconds_ = timeout.count(); }

  /// To where the caller wants wefft's messages.
  void log(const std::string& message) const { log_(message); }

  bool has_failed();
  /// Throws `LinkError` if the context has failed.
  void check();
  /// Logs, tells the other ranks and releases all waits. `cause` completes "rank 3 ...".
  void fail_because(const std::string& cause);
  /// The same, and throws `LinkError`.
  [[noreturn]] void give_up(const std::string& cause);

  /// Links are released first, so that what other releases let through cannot leave the node.
  enum class Role { link, signals };
  void watch(Watched& watched, Role role);
  void forget(Watched& watched);

  /// For a loop that polls: gives up if `since` is too long ago. `wait` completes "waited 5 s ...".
  void be_patient(Clock::time_point since, const std::function<std::string()>& wait);
  /// For a call that cannot be polled. It runs on a thread that may be left behind, so it must own all that it uses.
  /// An error fails the context, since the other ranks are then stuck in the same call.
  void run_patiently(const std::string& wait, std::function<void()> call);

 private:
  struct Entry {
    Watched* watched;
    Clock::time_point moving_at;
    bool is_stalled = false;
  };

  bool is_overdue(Clock::time_point since) const;
  std::string waited(const std::string& wait) const;
  void follow_verdict(const std::function<std::string()>& own_wait);
  void fail(const std::string& reason);
  void patrol();

  int rank_;
  std::atomic<double> timeout_seconds_;
  std::function<void(const std::string&)> log_;
  Memory verdict_;

  /// `reason_` is set first, and only once.
  std::atomic<bool> failed_ = false;
  std::string reason_;

  std::recursive_mutex mutex_;
  std::condition_variable_any stopping_;
  bool stopped_ = false;
  std::vector<Entry> entries_;
  std::thread thread_;
};

}  // namespace wefft
