// The recent calls that a rank has made with other ranks, by which two ranks find that theirs differ.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "planner/program.hpp"

namespace wefft {

/// Names one direction of one plan, alike on all ranks. Messages carry it, so that those of two calls never mix.
using Stamp = std::uint32_t;

/// That of wefft's own messages, such as those that make a plan.
constexpr Stamp kNoPlan = 0;

/// Plans count from 1.
constexpr Stamp stamp_of(int plan, Direction direction) { return 2 * Stamp(plan) + static_cast<Stamp>(direction); }

/// Completes "rank 3 ...", as "runs plan 2 forward" does.
std::string describe_call(Stamp stamp, Part part = Part::whole);

/// Says what two ranks do, and that they must do the same.
std::string describe_mismatch(int rank, const std::string& call, int other, const std::string& others_call);

/// One thread adds to it, and any may read.
class CallLog {
 public:
  void add(Stamp stamp, Part part);
  std::int64_t size() const { return size_.load(std::memory_order_acquire); }

  /// Of the first `calls` calls together. Empty if the last of them is still to come, or long ago.
  std::optional<std::uint64_t> fingerprint(std::int64_t calls) const;
  /// The last of the calls that a fingerprint stands for.
  static std::string describe(std::uint64_t fingerprint);

 private:
  /// A GPU's queue holds fewer executions.
  static constexpr std::int64_t kKept = 4096;

  std::array<std::atomic<std::uint64_t>, kKept> fingerprints_{};
  std::atomic<std::int64_t> size_ = 0;
};

}  // namespace wefft
