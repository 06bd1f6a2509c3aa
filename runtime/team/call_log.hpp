// The recent calls that a rank has made with other ranks, by which two ranks find that theirs differ.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "planner/ir/program.hpp"

namespace wefft {

/// Names one direction of one plan, alike on all ranks. Messages carry it, so that those of two calls never mix.
using Stamp = std::uint32_t;

/// The stamp of wefft's own messages, such as those that make a plan.
constexpr Stamp kNoPlan = 0;
constexpr Stamp kStampsInContext = 1 << 24;

/// Plans count from 1. The context's number tells apart those that share the caller's NCCL communicator.
constexpr Stamp stamp_of(int context, int plan, Direction direction) {
  return Stamp(context) * kStampsInContext + (2 * Stamp(plan) + static_cast<Stamp>(direction)) % kStampsInContext;
}

/// Completes "rank 3 ...", as "runs plan 2 forward" does.
std::string describe_call(Stamp stamp, Part part = Part::whole);

/// Says what two ranks do, and that they must do the same.
std::string describe_mismatch(int rank, const std::string& call, int other, const std::string& others_call);

/// One thread adds to the log, and any may read it.
class CallLog {
 public:
  /// Who waits for the other ranks during a call.
  enum class Waiter { host, graph };

  void add(Stamp stamp, Part part, Waiter waiter);
  /// A rank may capture a call once and replay it where another calls each time, so their logs no longer compare.
  void note_capture() { has_captured_ = true; }

  std::int64_t size() const { return size_.load(std::memory_order_acquire); }

  /// The calls in which the host waits. The GPU counts those in which a graph does, replays included.
  std::int64_t host_calls() const { return host_calls_.load(std::memory_order_relaxed); }

  /// A hash of the first `calls` calls. It is empty if the last of them is still to come or long ago, or after a
  /// capture.
  std::optional<std::uint64_t> fingerprint(std::int64_t calls) const;
  /// Describes the last of the calls that a fingerprint stands for.
  static std::string describe(std::uint64_t fingerprint);

 private:
  /// The log keeps more calls than a GPU's queue can hold.
  static constexpr std::int64_t kKept = 4096;

  std::array<std::atomic<std::uint64_t>, kKept> fingerprints_{};
  std::atomic<std::int64_t> size_ = 0;
  std::atomic<std::int64_t> host_calls_ = 0;
  std::atomic<bool> has_captured_ = false;
};

}  // namespace wefft
