// A program's exchanges as persistent MPI requests: on the device's memory, or staged through pinned memory in segments
// whose copies overlap the messages.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "runtime/backend/addresses.hpp"

namespace wefft {

/// One exchange runs at a time, so they share the pinned memory.
class MpiExchanges {
 public:
  /// `addresses` may be without the call's arguments, since exchanges touch only the workspace.
  MpiExchanges(Team& team, Backend& backend, const Addresses& addresses, bool staged, Stamp stamp);
  ~MpiExchanges();

  /// What the step sends must be complete, and what it overwrites no longer in use.
  void start(int step);
  /// Starts whatever copies and messages can start now, and returns whether anything moved.
  bool advance();
  /// The ranks whose messages are not done.
  std::vector<int> awaited() const;
  bool is_done() const;

 private:
  struct Segment {
    std::byte* data;
    std::size_t bytes;
    std::unique_ptr<detail::PersistentRequest> request = {};
    /// There is a copy only if the segment is staged, or goes to its own rank.
    Copy* copy = nullptr;
    /// The other end of the copy: a staging buffer, or where the rank's own message arrives.
    std::byte* staging = nullptr;
  };

  /// One message. A sent segment is copied and then sent; a received one is received and then copied.
  struct Channel {
    int peer;
    bool receives;
    std::vector<Segment> segments = {};
    /// How many segments have entered their first phase, entered their second, and left that.
    int begun = 0;
    int handed_on = 0;
    int finished = 0;

    bool advance();
    bool is_done() const { return finished == count(segments); }
  };

  std::vector<Channel> cut_into_segments(const Addresses& addresses, int step) const;
  void assign_staging(Backend& backend, int rank);

  bool staged_;
  Memory workspace_;
  Memory pinned_;
  std::map<CopyWay, std::vector<std::unique_ptr<Copy>>> copies_;
  /// The channels of each step.
  std::vector<std::vector<Channel>> channels_;
  std::span<Channel> running_;
};

}  // namespace wefft
