#include "runtime/team/notice_tree.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "planner/base/fail.hpp"
#include "runtime/team/team.hpp"

namespace wefft {
namespace {

// A notice then crosses 65,536 ranks in eight hops.
constexpr int kChildren = 16;

// The children have all connected by now, so this waits only if a handshake is late.
std::pair<int, Socket> accept_child(Listener& listener) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  while (std::chrono::steady_clock::now() < deadline) {
    if (std::optional<std::pair<int, Socket>> child = listener.accept()) return std::move(*child);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  fail<DeviceError>("cannot accept another rank's connection: no answer");
}

}  // namespace

NoticeTree::NoticeTree(Team& team, const Groups& nodes, std::string& obstacle) {
  const int rank = team.rank();
  const int parent = (rank - 1) / kChildren;
  std::vector<int> children;
  for (int child = rank * kChildren + 1; child <= (rank + 1) * kChildren && child < team.size(); ++child) {
    children.push_back(child);
  }
  try {
    Endpoint own;
    std::optional<Listener> listener;
    team.together([&] {
      const auto is_near = [&](int child) { return nodes.joins(rank, child); };
      if (!children.empty()) own = listener.emplace(std::ranges::all_of(children, is_near)).endpoint();
    });
    const std::string bytes(reinterpret_cast<const char*>(&own), sizeof own);
    Endpoint parents;
    if (rank > 0)
      std::memcpy(static_cast<void*>(&parents), team.share({parent, rank}, bytes)[0].data(), sizeof parents);
    for (int child : children) team.share({rank, child}, bytes);
    team.together([&] {
      if (rank > 0)
        connections_.push_back({parent, connect_to(parents, nodes.joins(rank, parent), rank, std::chrono::seconds(2))});
    });
    team.together([&] {
      for (std::size_t accepted = 0; accepted < children.size(); ++accepted) {
        auto [child, socket] = accept_child(*listener);
        connections_.push_back({child, std::move(socket)});
      }
    });
  } catch (const LinkError&) {
    throw;
  } catch (const DeviceError& error) {
    connections_.clear();
    obstacle = error.what();
  }
}

void NoticeTree::Connection::flush() {
  if (unsent.empty()) return;
  const ssize_t sent = ::send(socket.get(), unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent > 0) unsent.erase(0, sent);
}

void NoticeTree::send(const Notice& notice, int except) {
  for (Connection& connection : connections_) {
    if (connection.rank == except) continue;
    connection.unsent.append(reinterpret_cast<const char*>(&notice), sizeof notice);
    connection.flush();
  }
}

std::vector<NoticeTree::Arrival> NoticeTree::receive() {
  std::vector<Arrival> arrivals;
  for (Connection& connection : connections_) {
    connection.flush();
    std::array<char, sizeof(Notice)> buffer{};
    ssize_t size = 0;
    while ((size = recv(connection.socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT)) > 0) {
      connection.received.append(buffer.data(), size);
    }
    const int error = size == 0 ? ECONNRESET : errno;
    for (; connection.received.size() >= sizeof(Notice); connection.received.erase(0, sizeof(Notice))) {
      Notice notice;
      std::memcpy(static_cast<void*>(&notice), connection.received.data(), sizeof notice);
      arrivals.push_back({connection.rank, notice});
    }
    // Any other error is the network's, and says nothing of the process.
    if (error == ECONNRESET) arrivals.push_back({connection.rank, {}});
    if (error != EAGAIN && error != EINTR) connection.socket = Socket();
  }
  std::erase_if(connections_, [](const Connection& connection) { return connection.socket.get() < 0; });
  return arrivals;
}

}  // namespace wefft
