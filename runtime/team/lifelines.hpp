// TCP connections between the processes of a context, in a tree. They carry no arrays, only notices.
//
// MPI cannot do this job: it does not tell when a process dies, and the watchdog's thread may not call it. The system
// closes a dead process's connections, whatever killed it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "planner/base/groups.hpp"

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
  /// Of the sender's last call and all before it.
  std::uint64_t fingerprint = 0;
  std::array<char, 480> reason = {};
};

/// A child that the process forks does not get it, since it would keep it open after the process has died.
class Socket {
 public:
  explicit Socket(int descriptor = -1);
  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Socket& operator=(Socket&& other) noexcept;
  ~Socket();

  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

/// Once they are connected, nothing blocks.
class Lifelines {
 public:
  Lifelines() = default;
  /// Collective. If any connection fails there are none, and all ranks get the `obstacle`.
  Lifelines(Team& team, const Groups& hosts, std::string& obstacle);

  /// To each neighbour in the tree but `except`.
  void send(const Notice& notice, int except = -1);

  struct Arrival {
    int from;
    /// Empty if the neighbour's end has closed.
    std::optional<Notice> notice;
  };
  std::vector<Arrival> receive();

 private:
  struct Line {
    int rank;
    Socket socket;
    std::string unsent = {};
    std::string received = {};

    void flush();
  };

  std::vector<Line> lines_;
};

}  // namespace wefft
