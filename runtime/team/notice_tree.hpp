// TCP connections between the processes of a context, in a tree. They carry no arrays, only notices.
//
// MPI cannot do this job: it does not tell when a process dies, and the watchdog's thread may not call it. The system
// closes a dead process's connections, whatever killed it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "planner/base/groups.hpp"
#include "runtime/team/sockets.hpp"

namespace wefft {

class Team;

struct Notice {
  enum class Kind : std::int32_t {
    waits,   ///< The sender has waited a while, after so many `calls`.
    leaves,  ///< `rank` makes no more than these `calls` on the host, and `executions` of graphs.
    failed,
  };

  Kind kind = Kind::failed;
  std::int32_t rank = 0;
  std::int64_t calls = 0;
  std::int64_t executions = 0;
  /// The `CallLog::fingerprint` of the sender's `calls`.
  std::uint64_t fingerprint = 0;
  std::array<char, 480> reason = {};
};

/// Only the constructor blocks.
class NoticeTree {
 public:
  NoticeTree() = default;
  /// Collective. If any connection fails there are none, and all ranks get the reason in `obstacle`.
  NoticeTree(Team& team, const Groups& nodes, std::string& obstacle);

  /// Sends to each neighbour in the tree but `except`.
  void send(const Notice& notice, int except = -1);

  struct Arrival {
    int from;
    /// There is no notice if the neighbour's end has closed.
    std::optional<Notice> notice;
  };
  std::vector<Arrival> receive();

 private:
  struct Connection {
    int rank;
    Socket socket;
    std::string unsent = {};
    std::string received = {};

    void flush();
  };

  std::vector<Connection> connections_;
};

}  // namespace wefft
