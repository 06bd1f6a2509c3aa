// Threads that stand in for the processes of a context without MPI.
#pragma once

#include <algorithm>
#include <barrier>
#include <future>
#include <vector>

#include "wefft/context.hpp"

namespace wefft::test {

/// Runs `work(rank, all_gather)` on a thread for each rank.
template <class Work>
void on_threads(int size, Work work) {
  std::barrier meeting(size);
  std::vector<std::span<const std::byte>> given(size);
  std::vector<std::future<void>> ranks;
  ranks.reserve(size);
  for (int rank = 0; rank < size; ++rank) {
    const AllGather all_gather = [&, rank](std::span<const std::byte> own, std::span<std::byte> all) {
      given[rank] = own;
      meeting.arrive_and_wait();
      auto next = all.begin();
      for (std::span<const std::byte> bytes : given) next = std::ranges::copy(bytes, next).out;
      meeting.arrive_and_wait();
    };
    ranks.push_back(std::async(std::launch::async, work, rank, all_gather));
  }
  for (std::future<void>& rank : ranks) rank.get();
}

}  // namespace wefft::test
