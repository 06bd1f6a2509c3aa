#include "runtime/backend/probe_queue.hpp"

#include <chrono>
#include <cstring>

namespace wefft {

void CpuProbeQueue::copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  work_.emplace_back([=] {
    std::memcpy(to, from, bytes);
    return true;
  });
}

void CpuProbeQueue::signal(std::span<const FlagOperation> operations) {
  for (const FlagOperation& operation : operations) {
    work_.emplace_back([this, operation] { return operation.try_on(flags_.data()); });
  }
}

std::function<bool()> CpuProbeQueue::mark() {
  return [this, end = work_.size()] {
    while (done_ < work_.size() && work_[done_]()) ++done_;
    return done_ >= end;
  };
}

double CpuProbeQueue::seconds_to_copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  const auto start = std::chrono::steady_clock::now();
  std::memcpy(to, from, bytes);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace wefft
