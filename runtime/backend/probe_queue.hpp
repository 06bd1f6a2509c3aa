// A rank's queue of work for trying a link. It moves data and signals as a plan's steps would.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <span>

#include "runtime/team/signal_board.hpp"

namespace wefft {

/// Its work is done in order. Failures throw `DeviceError`.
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

/// The CPU back end's queue, which does its work whenever a mark is asked.
class CpuProbeQueue : public ProbeQueue {
 public:
  explicit CpuProbeQueue(std::span<std::byte> flags) : flags_(flags) {}

  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override;
  void signal(std::span<const FlagOperation> operations) override;
  std::function<bool()> mark() override;
  double seconds_to_copy(std::byte* to, const std::byte* from, std::size_t bytes) override;

 private:
  std::span<std::byte> flags_;
  /// Each returns false while it has to wait.
  std::deque<std::function<bool()>> work_;
  std::size_t done_ = 0;
};

}  // namespace wefft
