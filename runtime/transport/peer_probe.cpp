#include "runtime/transport/peer_probe.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "planner/base/fail.hpp"
#include "runtime/transport/pattern.hpp"
#include "runtime/transport/peer_speed.hpp"

namespace wefft {
namespace {

constexpr std::size_t kPatternBytes = 4096;
constexpr std::size_t kTimedBytes = std::size_t{4} << 20;
// From when all have signalled, so a busy GPU does not count against it.
constexpr std::chrono::seconds kLongestSignal{2};

// What one rank has found of its link to another, from the worst to the best. Rows of these travel as text.
enum LinkState : char { untried = '0', unmapped, corrupts, crawls, on_pcie, works };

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
      sites_.push_back({member, is_local_ ? members_[member] : 0, std::string(size(), untried)});
      is_timed_ = is_timed_ || std::ranges::any_of(members_, [&](int rank) { return is_far(members_[member], rank); });
    }
  }

  PeerProbe(const PeerProbe&) = delete;
  PeerProbe& operator=(const PeerProbe&) = delete;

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
    for (Site& site : sites_) {
      site.queue.reset();
      site.buffers.clear();  // all unmap before any frees
    }
    pool_states();
    return findings();
  }

 private:
  struct Site {
    int member;
    int local;
    /// By member.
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

  std::vector<int> partners_of(const Site& site) const {
    std::vector<int> partners;
    for (int other = 0; other < size(); ++other) {
      if (state_of(site.member, other) == works) partners.push_back(other);
    }
    return partners;
  }

  void pool_states() {
    states_.clear();
    for (const Site& site : sites_) states_.push_back(site.states);
    if (!is_local_) states_ = team_.share(members_, states_.front());
  }

  void blame(Site& site, int other, LinkState state, std::string_view cause) {
    site.states[other] = state;
    if (obstacle_.empty()) obstacle_ = fmt::format("on rank {}, {}", members_[site.member], cause);
  }

  void fill(Site& site) {
    std::vector<std::uint64_t> words = pattern_words(kPatternBytes, members_[site.member]);
    words.resize(slot(timed) / sizeof words[0]);
    backend_.copy(site.local, site.buffer.get(), words.data(), slot(timed));
    site.queue = backend_.make_probe_queue(site.local, {flags_.get(), flags_ ? flag_of(size(), 0) : 0});
    // The empty inbox is read first, so that a cache which keeps it would show. A device that cannot run the kernel
    // or signal at all also shows here, before any rank waits for it.
    read_inbox(site);
    if (is_local_) return;
    site.queue->signal(std::array{FlagOperation{FlagOperation::Action::write, flag_of(site.member, site.member), 1}});
  }

  void map_in_process() {
    std::map<int, std::set<int>> devices_of_group;
    for (int rank = 0; rank < candidates_.ranks; ++rank) {
      devices_of_group[candidates_.groups.leader(rank)].insert(candidates_.devices.leader(rank));
    }
    for (Site& site : sites_) site.buffer = backend_.allocate(site.local, buffer_bytes());
    for (Site& site : sites_) {
      for (const Site& other : sites_) {
        const auto has_both = [&](const auto& group) {
          return group.second.contains(site.local) && group.second.contains(other.local);
        };
        if (&other == &site || std::ranges::none_of(devices_of_group, has_both)) continue;
        reach(site, other.member, [&] {
          if (!backend_.open_peer(site.local, other.local))
            fail<DeviceError>("the driver gives no peer access to the GPU of rank {}", other.local);
          if (!site.queue) fill(site);
          return other.buffer;
        });
      }
    }
  }

  void map_processes() {
    Site& site = sites_.front();
    const std::string no_handle(kHandleBytes, '\0');
    try {
      if (size() > 1) {
        shared_ = backend_.allocate_shared(buffer_bytes());
        site.buffer = shared_.memory;
        fill(site);
      }
    } catch (const LinkError&) {
      throw;
    } catch (const DeviceError& error) {
      shared_.handle.clear();
      for (int other = 0; other < size(); ++other) blame(site, other, unmapped, error.what());
    }
    const std::vector<std::string> handles = team_.share(members_, shared_.handle.empty() ? no_handle : shared_.handle);
    for (int other = 0; other < size() && !shared_.handle.empty(); ++other) {
      if (other == site.member) continue;
      site.states[other] = unmapped;
      if (handles[other] != no_handle) reach(site, other, [&] { return backend_.map_shared(handles[other]); });
    }
  }

  void reach(Site& site, int other, const std::function<Memory()>& map) {
    try {
      site.buffers[other] = map();
      site.states[other] = works;
    } catch (const DeviceError& error) {
      const char* remedy = is_local_
                               ? ""
                               : "; if the launcher hides the other ranks' GPUs, as srun --gpus-per-task does, add "
                                 "--gpu-bind=none and call select_gpu";
      blame(site, other, unmapped, fmt::format("{}{}", error.what(), remedy));
    }
  }

  void wait_until(const std::function<bool()>& is_over) const {
    team_.watchdog().wait_until(is_over, "for its GPU to try the links to its peers");
  }

  // Has every site enqueue something, and waits until all ranks have done what they marked.
  void all_do(const std::function<std::function<bool()>(Site&)>& enqueue) {
    team_.together([&] {
      std::vector<std::function<bool()>> marks;
      for (Site& site : sites_) {
        if (site.queue) marks.push_back(enqueue(site));
      }
      for (const std::function<bool()>& mark : marks) wait_until(mark);
    });
  }

  void read_inbox(Site& site) const {
    site.queue->copy(site.buffer.get() + slot(seen), site.buffer.get() + slot(inbox), size() * kPatternBytes);
  }

  void exchange_patterns() {
    all_do([](Site& site) { return site.queue->mark(); });
    std::function<bool()> has_heard = [] { return true; };
    const auto receive = [&](Site& site) {
      read_inbox(site);
      for (int other : partners_of(site))
        site.queue->copy(site.buffer.get() + slot(loaded, other), site.buffers.at(other).get(), kPatternBytes);
    };
    all_do([&](Site& site) {
      std::vector<FlagOperation> signals;
      std::vector<FlagOperation> waits;
      for (int other : partners_of(site)) {
        site.queue->copy(site.buffers.at(other).get() + slot(inbox, site.member), site.buffer.get(), kPatternBytes);
        signals.push_back({FlagOperation::Action::write, flag_of(site.member, other), 1});
        waits.push_back({FlagOperation::Action::wait, flag_of(other, site.member)});
      }
      if (is_local_) return site.queue->mark();
      site.queue->signal(signals);
      std::function<bool()> has_sent = site.queue->mark();
      site.queue->signal(waits);
      has_heard = site.queue->mark();
      receive(site);
      return has_sent;
    });
    const auto deadline = Watchdog::Clock::now() + kLongestSignal;
    wait_until([&] { return has_heard() || Watchdog::Clock::now() > deadline; });
    if (!has_heard()) stop_waiting(sites_.front());
    all_do([&](Site& site) {
      if (is_local_) receive(site);
      return site.queue->mark();
    });
    team_.together([&] {
      for (Site& site : sites_) compare_patterns(site);
    });
  }

  // A signal that is there by now was only late, as on a GPU that other processes keep busy.
  void stop_waiting(Site& site) {
    for (int other : partners_of(site)) {
      if (FlagOperation{FlagOperation::Action::wait, flag_of(other, site.member)}.try_on(flags_.get())) continue;
      blame(site, other, corrupts,
            fmt::format("the signal of rank {} does not arrive; update the driver", members_[other]));
      release(other);
    }
  }

  void release(int sender) const {
    FlagOperation{FlagOperation::Action::write, flag_of(sender, sites_.front().member), 1}.try_on(flags_.get());
  }

  void compare_patterns(Site& site) {
    if (partners_of(site).empty()) return;
    std::vector<std::byte> bytes(slot(timed));
    backend_.copy(site.local, bytes.data(), site.buffer.get(), bytes.size());
    for (int other : partners_of(site)) {
      const std::vector<std::uint64_t> pattern = pattern_words(kPatternBytes, members_[other]);
      const auto holds = [&](Part part) {
        return std::memcmp(&bytes[slot(part, other)], pattern.data(), kPatternBytes) == 0;
      };
      if (holds(seen) && holds(loaded)) continue;
      blame(site, other, corrupts,
            fmt::format("peer access to rank {} gives wrong data; turn off the IOMMU (iommu=pt) and PCIe ACS",
                        members_[other]));
    }
  }

  // One member at a time, so that no two share a link.
  void time_links() {
    const Index turns = -team_.minimum(is_timed_ ? -size() : 0);
    for (int turn = 0; turn < turns; ++turn) {
      team_.together([&] {
        for (Site& site : sites_) {
          if (site.member == turn && is_timed_ && site.queue) time_links_of(site);
        }
      });
    }
  }

  void time_links_of(Site& site) {
    const Memory pinned = backend_.allocate_pinned(kTimedBytes);
    const auto timer = [&](std::byte* to) {
      return [&site, to, from = site.buffer.get() + slot(timed)] {
        return site.queue->seconds_to_copy(to, from, kTimedBytes);
      };
    };
    // The yardstick is PCIe, even where the host's link is faster, as on Grace Hopper.
    const double over_pcie = kTimedBytes / (Efficiency().peer * static_cast<double>(backend_.gpu().host_bytes_per_s));
    const auto to_host = [&] { return std::max(over_pcie, timer(pinned.get())()); };
    for (int other : partners_of(site)) {
      // Links are as fast one way as the other.
      if (other < site.member || !is_far(members_[site.member], members_[other])) continue;
      const PeerSpeed speed =
          classify_peer_link(timer(site.buffers.at(other).get() + slot(timed) + kTimedBytes), to_host);
      if (speed != PeerSpeed::nvlink) site.states[other] = on_pcie;
      if (speed != PeerSpeed::crawling || candidates_.keeps_slow_links) continue;
      blame(site, other, crawls,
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
    const auto anywhere = [&](bool here) { return team_.minimum(here ? 0 : 1) == 0; };
    return {Groups::labelled(leaders), anywhere(are_on_pcie), team_.first_text(obstacle_), anywhere(has_broken_link)};
  }

  Team& team_;
  Backend& backend_;
  const PeerCandidates& candidates_;
  bool is_local_;
  bool is_timed_ = false;
  /// Their ranks. In one process, the first rank of each device stands for all of them.
  std::vector<int> members_;
  SharedMemory shared_;
  /// Between processes.
  Memory flags_;
  std::vector<Site> sites_;
  /// Every member's row.
  std::vector<std::string> states_;
  std::string obstacle_;
};

}  // namespace

PeerFindings probe_peers(Team& team, Backend& backend, const PeerCandidates& candidates) {
  return PeerProbe(team, backend, candidates).run();
}

}  // namespace wefft
