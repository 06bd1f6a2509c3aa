#include "runtime/backend/peer_memory.hpp"

#include <atomic>
#include <mutex>

namespace wefft {
namespace {

// Ranks usually drop a plan at about the same time, and its memory should then be free at once.
constexpr std::chrono::milliseconds kGrace{250};

struct Parked {
  Memory memory;
  Memory unmapped;
  int ranks;

  std::atomic_ref<int> counter() const { return std::atomic_ref(*reinterpret_cast<int*>(unmapped.get())); }
  bool is_unmapped() const { return counter() == ranks; }
};

struct Parking {
  std::mutex mutex;
  std::vector<Parked> parked;
};

Parking& parking() {
  static auto* const kNeverDestroyed = new Parking;  // CUDA may be gone when the process ends
  return *kNeverDestroyed;
}

}  // namespace

PeerMemory::PeerMemory(Team& team, Backend& backend, const Groups& peers, const SharedMemory& own)
    : watchdog_(team.watchdog()), own_(own.memory), unmapped_(team.share_memory(peers, sizeof(int))) {
  const std::vector<int> members = peers.members(team.rank(), team.size());
  const std::vector<std::string> handles = team.share(members, own.handle);
  team.together([&] {
    for (int index = 0; index < count(members); ++index) {
      if (members[index] != team.rank()) workspaces_[members[index]] = backend.map_shared(handles[index]);
    }
  });
}

PeerMemory::~PeerMemory() {
  Parked own{std::move(own_), std::move(unmapped_), count(workspaces_) + 1};
  workspaces_.clear();
  ++own.counter();
  const auto deadline = Watchdog::Clock::now() + kGrace;
  while (!own.is_unmapped() && !watchdog_.has_failed() && Watchdog::Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  if (own.is_unmapped()) return;
  const std::lock_guard lock(parking().mutex);
  parking().parked.push_back(std::move(own));
}

void free_unmapped_memory() {
  const std::lock_guard lock(parking().mutex);
  std::erase_if(parking().parked, [](const Parked& parked) { return parked.is_unmapped(); });
}

}  // namespace wefft
