#include "runtime/team/notice_tree.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <random>
#include <set>

#include "planner/base/fail.hpp"
#include "runtime/team/launcher.hpp"
#include "runtime/team/team.hpp"

namespace wefft {
namespace {

// A notice then crosses 65,536 ranks in eight hops.
constexpr int kChildren = 16;
constexpr timeval kLongestHandshake{2, 0};

// These two travel as bytes, between processes of one build.
struct Endpoint {
  std::array<char, 256> hostname{};
  std::uint16_t port = 0;
  /// Only MPI carries the secret to the children, so nothing outside the job can pass for a rank.
  std::array<std::uint32_t, 4> secret{};
};

struct Handshake {
  std::array<std::uint32_t, 4> secret{};
  int rank = 0;
};

struct OpenSockets {
  std::mutex mutex;
  std::set<int> descriptors;
};

OpenSockets& open_sockets() {
  static OpenSockets* const kNeverDestroyed = [] {
    pthread_atfork([] { open_sockets().mutex.lock(); }, [] { open_sockets().mutex.unlock(); },
                   [] {
                     // Their numbers stay taken, since the child's copies of the objects still close them.
                     const int unconnected = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
                     for (int descriptor : open_sockets().descriptors) dup3(unconnected, descriptor, O_CLOEXEC);
                     close(unconnected);
                     open_sockets().mutex.unlock();
                   });
    return new OpenSockets;
  }();
  return *kNeverDestroyed;
}

void check_socket(bool worked, std::string_view action) {
  if (!worked) fail<DeviceError>("cannot {}: {}", action, errno == EINPROGRESS ? "no answer" : std::strerror(errno));
}

Socket configured(Socket socket) {
  const int on = 1;
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  for (int limit : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    setsockopt(socket.get(), SOL_SOCKET, limit, &kLongestHandshake, sizeof kLongestHandshake);
  }
  return socket;
}

Socket make_socket() {
  Socket made(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  check_socket(made.get() >= 0, "make a socket");
  return configured(std::move(made));
}

Socket listen_for_children(bool are_on_this_node, Endpoint& endpoint) {
  Socket listener = make_socket();
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(are_on_this_node ? INADDR_LOOPBACK : INADDR_ANY);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  check_socket(bind(listener.get(), generic, size) == 0 && listen(listener.get(), SOMAXCONN) == 0 &&
                   getsockname(listener.get(), generic, &size) == 0,
               "listen on a TCP port");
  hostname().copy(endpoint.hostname.data(), endpoint.hostname.size() - 1);
  endpoint.port = ntohs(address.sin_port);
  std::random_device entropy;
  for (std::uint32_t& word : endpoint.secret) word = entropy();
  return listener;
}

Socket connect_to_parent(const Endpoint& endpoint, bool is_on_this_node, int rank) {
  const char* node = is_on_this_node ? "127.0.0.1" : endpoint.hostname.data();
  addrinfo wanted{};
  wanted.ai_family = AF_INET;
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(node, std::to_string(endpoint.port).c_str(), &wanted, &found); error != 0) {
    fail<DeviceError>("cannot find the node {}: {}", node, gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  Socket connection = make_socket();
  const Handshake handshake{endpoint.secret, rank};
  check_socket(connect(connection.get(), found->ai_addr, found->ai_addrlen) == 0 &&
                   send(connection.get(), &handshake, sizeof handshake, MSG_NOSIGNAL) == sizeof handshake,
               fmt::format("reach {} over TCP", node));
  return connection;
}

// The children have all connected by now, so this waits only if a handshake is lost.
std::pair<int, Socket> accept_child(const Socket& listener, const Endpoint& endpoint) {
  while (true) {
    Socket connection = configured(Socket(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)));
    check_socket(connection.get() >= 0, "accept another rank's connection");
    Handshake handshake;
    if (recv(connection.get(), &handshake, sizeof handshake, MSG_WAITALL) == sizeof handshake &&
        handshake.secret == endpoint.secret) {
      return {handshake.rank, std::move(connection)};
    }
  }
}

}  // namespace

Socket::Socket(int descriptor) : descriptor_(descriptor) {
  if (descriptor < 0) return;
  const std::lock_guard lock(open_sockets().mutex);
  open_sockets().descriptors.insert(descriptor);
}

Socket& Socket::operator=(Socket&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

Socket::~Socket() {
  if (descriptor_ < 0) return;
  const std::lock_guard lock(open_sockets().mutex);
  open_sockets().descriptors.erase(descriptor_);
  close(descriptor_);
}

NoticeTree::NoticeTree(Team& team, const Groups& nodes, std::string& obstacle) {
  const int rank = team.rank();
  const int parent = (rank - 1) / kChildren;
  std::vector<int> children;
  for (int child = rank * kChildren + 1; child <= (rank + 1) * kChildren && child < team.size(); ++child) {
    children.push_back(child);
  }
  try {
    Endpoint own;
    Socket listener;
    team.together([&] {
      const auto is_near = [&](int child) { return nodes.joins(rank, child); };
      if (!children.empty()) listener = listen_for_children(std::ranges::all_of(children, is_near), own);
    });
    const std::string bytes(reinterpret_cast<const char*>(&own), sizeof own);
    Endpoint parents;
    if (rank > 0)
      std::memcpy(static_cast<void*>(&parents), team.share({parent, rank}, bytes)[0].data(), sizeof parents);
    for (int child : children) team.share({rank, child}, bytes);
    team.together([&] {
      if (rank > 0) connections_.push_back({parent, connect_to_parent(parents, nodes.joins(rank, parent), rank)});
    });
    team.together([&] {
      for (std::size_t accepted = 0; accepted < children.size(); ++accepted) {
        auto [child, socket] = accept_child(listener, own);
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
