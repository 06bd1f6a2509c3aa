#include "runtime/team/call_log.hpp"

#include <fmt/core.h>

#include "planner/problem/names.hpp"

namespace wefft {
namespace {

// A fingerprint has a hash of the earlier calls in its upper half, and the last call in its lower.
constexpr std::uint64_t kLastCall = 0xffffffff;
constexpr std::uint64_t kParts = 4;

}  // namespace

std::string describe_call(Stamp stamp, Part part) {
  if (stamp == kNoPlan) return "makes a plan or another collective call";
  constexpr std::array kVerbs{"runs", "starts", "finishes"};
  return fmt::format("{} plan {} {}", kVerbs.at(static_cast<int>(part)), stamp % kStampsInContext / 2,
                     name_of(static_cast<Direction>(stamp % 2)));
}

std::string describe_mismatch(int rank, const std::string& call, int other, const std::string& others_call) {
  const std::string place = call == others_call
                                ? fmt::format("before each {}", call)
                                : fmt::format("where rank {} {}, rank {} {}", rank, call, other, others_call);
  return fmt::format("ranks {} and {} have made different calls: {}. All must make the same calls in the same order",
                     rank, other, place);
}

void CallLog::add(Stamp stamp, Part part, Waiter waiter) {
  if (waiter == Waiter::host) ++host_calls_;
  constexpr std::uint64_t kMixer = 0x9e3779b97f4a7c15;
  const std::int64_t calls = size_.load(std::memory_order_relaxed);
  const std::uint64_t before = fingerprints_[calls % kKept].load(std::memory_order_relaxed);
  const std::uint64_t call = (stamp * kParts + static_cast<std::uint64_t>(part)) & kLastCall;
  fingerprints_[(calls + 1) % kKept].store((before * kMixer & ~kLastCall) | call, std::memory_order_release);
  size_.store(calls + 1, std::memory_order_release);
}

std::optional<std::uint64_t> CallLog::fingerprint(std::int64_t calls) const {
  if (calls > size()) return {};
  const std::uint64_t found = fingerprints_[calls % kKept].load(std::memory_order_acquire);
  // The entry may have been written again meanwhile.
  return size() + 1 - calls < kKept && !has_captured_ ? std::optional(found) : std::nullopt;
}

std::string CallLog::describe(std::uint64_t fingerprint) {
  const std::uint64_t call = fingerprint & kLastCall;
  return describe_call(static_cast<Stamp>(call / kParts), static_cast<Part>(call % kParts));
}

}  // namespace wefft
