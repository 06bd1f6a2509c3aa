// A rank's queue of work for trying a link. It moves data and signals as a plan's steps would.
#pragma once

#include <chrono>
#include <cstring>
#include <deque>
#include <functional>
#include <span>

#include "runtime/team/signal_board.hpp"

namespace wefft {

/// Returns data for trying a link. No word is zero or repeats, within a pattern or between those of one size.
inline std::vector<std::uint64_t> pattern_words(std::size_t bytes, int number) {
  constexpr std::uint64_t kOddScrambler = 0x9e3779b97f4a7c15;
  std::vector<std::uint64_t> words(bytes / sizeof(std::uint64_t));
  std::uint64_t serial = number * words.size();
  for (std::uint64_t& word : words) word = ++serial * kOddScrambler;
  return words;
}

/// A queue does its work in order. Failures throw `DeviceError`.
class ProbeQueue {
 public:
  virtual ~ProbeQueue() = default;

  /// Copies by a kernel's loads and stores. `bytes` is a multiple of 4 KiB.
  virtual void copy(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
  /// Carries out the operations on the flags that the queue was made with.
  virtual void signal(std::span<const FlagOperation> operations) = 0;
  /// Returns a function that tells whether all work so far is done.
  virtual std::function<bool()> mark() = 0;
  /// Copies and waits, in a queue that is idle.
  virtual double seconds_to_copy(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
};

/// The CPU back end's queue, which does its work whenever the result of `mark` is called.
class CpuProbeQueue : public ProbeQueue {
 public:
  explicit CpuProbeQueue(std::span<std::byte> flags) : flags_(flags) {}

  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    work_.emplace_back([=] {
      std::memcpy(to, from, bytes);
      return true;
    });
  }

  void signal(std::span<const FlagOperation> operations) override {
    for (const FlagOperation& operation : operations) {
      work_.emplace_back([this, operation] { return operation.try_on(flags_.data()); });
    }
  }

  std::function<bool()> mark() override {
    return [this, end = work_.size()] {
      while (done_ < work_.size() && work_[done_]()) ++done_;
      return done_ >= end;
    };
  }

  double seconds_to_copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    const auto start = std::chrono::steady_clock::now();
    std::memcpy(to, from, bytes);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

 private:
  std::span<std::byte> flags_;
  /// Each piece of work returns false while it has to wait.
  std::deque<std::function<bool()>> work_;
  std::size_t done_ = 0;
};

}  // namespace wefft
