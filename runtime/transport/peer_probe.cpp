#include "runtime/transport/peer_probe.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "planner/base/fail.hpp"
#include "runtime/transport/peer_speed.hpp"

namespace wefft {
namespace {

constexpr std::size_t kPatternBytes = 4096;
constexpr std::size_t kTimedBytes = std::size_t{4} << 20;
// A signal's time counts from when all have signalled, so a busy GPU does not count against it.
constexpr std::chrono::seconds kLongestSignal{2};

// What one rank has found of its link to another, from the worst to the best. Rows of these travel as text.
enum LinkState : char { untried = '0', unmapped, corrupts, too_slow, on_pcie, works };

// The probe of one group of candidates. Between processes this process has one of its members, and otherwise all.
class PeerProbe {
 public:
  PeerProbe(Team& team, Backend& backend, const PeerCandidates& candidates)
      : team_(team), backend_(backend), candidates_(candidates), is_local_(team.size() == 1) {
    if (!is_local_) members_ = candidates.groups.members(team.rank(), team.size());
    for (int rank = 0; is_local_ && rank < candidates.ranks; ++rank) {
      if (candidates.devices.leader(rank) == rank) members_.push_back(rank);
    }
    for (int member = 0; member < size(); ++member) {
      if (!is_local_ && members_[member] != team.rank()) continue;
      locals_.push_back({member, is_local_ ? members_[member] : 0, std::string(size(), untried)});
      is_timed_ = is_timed_ || std::ranges::any_of(members_, [&](int rank) { return is_far(members_[member], rank); });
    }
  }

  // After an error the GPU may still wait, and would never let its memory go.
  ~PeerProbe() {
    for (int other = 0; flags_ && other < size(); ++other) release(other);
  }

  PeerFindings run() && {
    if (is_local_ && size() == 1) return {};
    if (!is_local_) flags_ = team_.share_memory(candidates_.groups, flag_of(size(), 0));
    is_local_ ? map_in_process() : map_processes();
    pool_states();
    exchange_patterns();
    pool_states();
    time_links();
    for (LocalMember& own : locals_) {
      own.queue.reset();
      own.buffers.clear();  // all unmap before any frees
    }
    pool_states();
    return findings();
  }

 private:
  struct LocalMember {
    int member;
    int local;
    /// The `LinkState` of its link to each member.
    std::string states;
    Memory buffer = {};
    std::map<int, Memory> buffers = {};
    std::unique_ptr<ProbeQueue> queue = {};
  };

  // A buffer has the rank's own pattern, then three parts with a slot for each member, and then room for the timing.
  enum Part { inbox, seen, loaded, timed };
  std::size_t slot(Part part, int member = 0) const { return (1 + part * size() + member) * kPatternBytes; }
  std::size_t buffer_bytes() const { return slot(timed) + (is_timed_ ? 2 * kTimedBytes : 0); }
  std::size_t flag_of(int from, int to) const { return (from * members_.size() + to) * kFlagBytes; }

  int size() const { return count(members_); }
  bool is_far(int rank, int other) const { return !candidates_.devices.joins(rank, other); }
  LinkState state_of(int a, int b) const { return static_cast<LinkState>(std::min(states_[a][b], states_[b][a])); }

  std::vector<int> partners_of(const LocalMember& own) const {
    std::vector<int> partners;
    for (int other = 0; other < size(); ++other) {
      if (state_of(own.member, other) == works) partners.push_back(other);
    }
    return partners;
  }

  void pool_states() {
    states_.clear();
    for (const LocalMember& own : locals_) states_.push_back(own.states);
    if (!is_local_) states_ = team_.share(members_, states_.front());
  }

  void reject(LocalMember& own, int other, LinkState state, std::string_view cause) {
    own.states[other] = state;
    if (obstacle_.empty()) obstacle_ = fmt::format("on rank {}, {}", members_[own.member], cause);
  }

  void fill(LocalMember& own) {
    std::vector<std::uint64_t> words = pattern_words(kPatternBytes, members_[own.member]);
    words.resize(slot(timed) / sizeof words[0]);
    backend_.copy(own.local, own.buffer.get(), words.data(), slot(timed));
    own.queue = backend_.make_probe_queue(own.local, {flags_.get(), flags_ ? flag_of(size(), 0) : 0});
    // The empty inbox is read first, so that a cache which keeps it would show. A device that cannot run the kernel
    // or signal at all also shows here, before any rank waits for it.
    read_inbox(own);
    if (is_local_) return;
    own.queue->signal(std::array{FlagOperation{FlagOperation::Action::write, flag_of(own.member, own.member), 1}});
  }

  void map_in_process() {
    std::map<int, std::set<int>> devices_of_group;
    for (int rank = 0; rank < candidates_.ranks; ++rank) {
      devices_of_group[candidates_.groups.leader(rank)].insert(candidates_.devices.leader(rank));
    }
    for (LocalMember& own : locals_) own.buffer = backend_.allocate(own.local, buffer_bytes());
    for (LocalMember& own : locals_) {
      for (const LocalMember& other : locals_) {
        const auto has_both = [&](const auto& group) {
          return group.second.contains(own.local) && group.second.contains(other.local);
        };
        if (&other == &own || std::ranges::none_of(devices_of_group, has_both)) continue;
        reach(own, other.member, [&] {
          if (!backend_.open_peer(own.local, other.local))
            fail<DeviceError>("the driver gives no peer access to the GPU of rank {}", other.local);
          if (!own.queue) fill(own);
          return other.buffer;
        });
      }
    }
  }

  void map_processes() {
    LocalMember& own = locals_.front();
    const std::string no_handle(kHandleBytes, '\0');
    try {
      if (size() > 1) {
        shared_ = backend_.allocate_shared(buffer_bytes());
        own.buffer = shared_.memory;
        fill(own);
      }
    } catch (const LinkError&) {
      throw;
    } catch (const DeviceError& error) {
      shared_.handle.clear();
      for (int other = 0; other < size(); ++other) reject(own, other, unmapped, error.what());
    }
    const std::vector<std::string> handles = team_.share(members_, shared_.handle.empty() ? no_handle : shared_.handle);
    for (int other = 0; other < size() && !shared_.handle.empty(); ++other) {
      if (other == own.member) continue;
      own.states[other] = unmapped;
      if (handles[other] != no_handle) reach(own, other, [&] { return backend_.map_shared(handles[other]); });
    }
  }

  void reach(LocalMember& own, int other, const std::function<Memory()>& map) {
    try {
      own.buffers[other] = map();
      own.states[other] = works;
    } catch (const DeviceError& error) {
      const char* remedy = is_local_
                               ? ""
                               : "; if the launcher hides the other ranks' GPUs, as srun --gpus-per-task does, add "
                                 "--gpu-bind=none and call select_gpu";
      reject(own, other, unmapped, fmt::format("{}{}", error.what(), remedy));
    }
  }

  void wait_until(const std::function<bool()>& is_over) const {
    team_.watchdog().wait_until(is_over, "for its GPU to try the links to its peers");
  }

  // Has every local member enqueue something, and waits until all ranks have done what they marked.
  void all_do(const std::function<std::function<bool()>(LocalMember&)>& enqueue) {
    team_.together([&] {
      std::vector<std::function<bool()>> marks;
      for (LocalMember& own : locals_) {
        if (own.queue) marks.push_back(enqueue(own));
      }
      for (const std::function<bool()>& mark : marks) wait_until(mark);
    });
  }

  void read_inbox(LocalMember& own) const {
    own.queue->copy(own.buffer.get() + slot(seen), own.buffer.get() + slot(inbox), size() * kPatternBytes);
  }

  void exchange_patterns() {
    all_do([](LocalMember& own) { return own.queue->mark(); });
    std::function<bool()> has_heard = [] { return true; };
    const auto receive = [&](LocalMember& own) {
      read_inbox(own);
      for (int other : partners_of(own))
        own.queue->copy(own.buffer.get() + slot(loaded, other), own.buffers.at(other).get(), kPatternBytes);
    };
    all_do([&](LocalMember& own) {
      std::vector<FlagOperation> signals;
      std::vector<FlagOperation> waits;
      for (int other : partners_of(own)) {
        own.queue->copy(own.buffers.at(other).get() + slot(inbox, own.member), own.buffer.get(), kPatternBytes);
        signals.push_back({FlagOperation::Action::write, flag_of(own.member, other), 1});
        waits.push_back({FlagOperation::Action::wait, flag_of(other, own.member)});
      }
      if (is_local_) return own.queue->mark();
      own.queue->signal(signals);
      std::function<bool()> has_sent = own.queue->mark();
      own.queue->signal(waits);
      has_heard = own.queue->mark();
      receive(own);
      return has_sent;
    });
    const auto deadline = Watchdog::Clock::now() + kLongestSignal;
    wait_until([&] { return has_heard() || Watchdog::Clock::now() > deadline; });
    if (!has_heard()) stop_waiting(locals_.front());
    all_do([&](LocalMember& own) {
      if (is_local_) receive(own);
      return own.queue->mark();
    });
    team_.together([&] {
      for (LocalMember& own : locals_) compare_patterns(own);
    });
  }

  // A signal that is there by now was only late, as on a GPU that other processes keep busy.
  void stop_waiting(LocalMember& own) {
    for (int other : partners_of(own)) {
      if (FlagOperation{FlagOperation::Action::wait, flag_of(other, own.member)}.try_on(flags_.get())) continue;
      reject(own, other, corrupts,
             fmt::format("the signal of rank {} does not arrive; update the driver", members_[other]));
      release(other);
    }
  }

  void release(int sender) const {
    FlagOperation{FlagOperation::Action::write, flag_of(sender, locals_.front().member), 1}.try_on(flags_.get());
  }

  void compare_patterns(LocalMember& own) {
    if (partners_of(own).empty()) return;
    std::vector<std::byte> bytes(slot(timed));
    backend_.copy(own.local, bytes.data(), own.buffer.get(), bytes.size());
    for (int other : partners_of(own)) {
      const std::vector<std::uint64_t> pattern = pattern_words(kPatternBytes, members_[other]);
      const auto holds = [&](Part part) {
        return std::memcmp(&bytes[slot(part, other)], pattern.data(), kPatternBytes) == 0;
      };
      if (holds(seen) && holds(loaded)) continue;
      reject(own, other, corrupts,
             fmt::format("peer access to rank {} gives wrong data; turn off the IOMMU (iommu=pt) and PCIe ACS",
                         members_[other]));
    }
  }

  // One member is timed at a time, so that no two share a link.
  void time_links() {
    const Index turns = team_.maximum(is_timed_ ? size() : 0);
    for (int turn = 0; turn < turns; ++turn) {
      team_.together([&] {
        for (LocalMember& own : locals_) {
          if (own.member == turn && is_timed_ && own.queue) time_links_of(own);
        }
      });
    }
  }

  void time_links_of(LocalMember& own) {
    const Memory pinned = backend_.allocate_pinned(kTimedBytes);
    const auto timer = [&](std::byte* to) {
      return [&own, to, from = own.buffer.get() + slot(timed)] {
        return own.queue->seconds_to_copy(to, from, kTimedBytes);
      };
    };
    // The yardstick is PCIe, even where the host's link is faster, as on Grace Hopper.
    const double over_pcie = kTimedBytes / (Efficiency().peer * static_cast<double>(backend_.gpu().host_bytes_per_s));
    const auto to_host = [&] { return std::max(over_pcie, timer(pinned.get())()); };
    for (int other : partners_of(own)) {
      // Links are as fast one way as the other.
      if (other < own.member || !is_far(members_[own.member], members_[other])) continue;
      const PeerSpeed speed =
          classify_peer_link(timer(own.buffers.at(other).get() + slot(timed) + kTimedBytes), to_host);
      if (speed != PeerSpeed::nvlink) own.states[other] = on_pcie;
      if (speed != PeerSpeed::too_slow || candidates_.keeps_slow_links) continue;
      reject(
          own, other, too_slow,
          fmt::format("stores into rank {} are slower than messages through the host; to keep them all the same, set "
                      "the machine's ranks_per_peer_group",
                      members_[other]));
    }
  }

  PeerFindings findings() {
    const std::vector<int> cliques = label_cliques(size(), [&](int a, int b) { return state_of(a, b) >= on_pcie; });
    bool are_on_pcie = false;
    bool has_broken_link = false;
    for (int a = 0; a < size(); ++a) {
      for (int b = 0; b < size(); ++b) {
        are_on_pcie = are_on_pcie || (cliques[a] == cliques[b] && state_of(a, b) == on_pcie);
        has_broken_link = has_broken_link || state_of(a, b) == unmapped || state_of(a, b) == corrupts;
        // With access left on, the driver's own copies would take the same path.
        if (is_local_ && state_of(a, b) == corrupts) backend_.close_peer(members_[a], members_[b]);
      }
    }
    const auto leader_of = [&](int rank) {
      return members_[cliques[std::ranges::lower_bound(members_, rank) - members_.begin()]];
    };
    std::vector<int> leaders;
    for (int rank = 0; is_local_ && rank < candidates_.ranks; ++rank)
      leaders.push_back(leader_of(candidates_.devices.leader(rank)));
    if (!is_local_) {
      for (std::int64_t leader : team_.gather(leader_of(team_.rank()))) leaders.push_back(static_cast<int>(leader));
    }
    return {Groups::labelled(leaders), team_.any(are_on_pcie), team_.first_text(obstacle_), team_.any(has_broken_link)};
  }

  Team& team_;
  Backend& backend_;
  const PeerCandidates& candidates_;
  bool is_local_;
  bool is_timed_ = false;
  /// The members' ranks. In one process, the first rank of each device stands for all of that device.
  std::vector<int> members_;
  SharedMemory shared_;
  /// There are flags only between processes.
  Memory flags_;
  std::vector<LocalMember> locals_;
  /// Every member's row of link states.
  std::vector<std::string> states_;
  std::string obstacle_;
};

}  // namespace

PeerFindings probe_peers(Team& team, Backend& backend, const PeerCandidates& candidates) {
  return PeerProbe(team, backend, candidates).run();
}

}  // namespace wefft
