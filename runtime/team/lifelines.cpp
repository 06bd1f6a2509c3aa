#include "runtime/team/lifelines.hpp"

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
#include "runtime/team/team.hpp"

namespace wefft {
namespace {

// A notice then crosses 65,536 ranks in eight hops.
constexpr int kChildren = 16;
constexpr timeval kLongestGreeting{2, 0};

// These two travel as bytes, between processes of one build.
struct Invitation {
  std::array<char, 256> host{};
  std::uint16_t port = 0;
  /// Only MPI carries it, so nothing outside the job can pass for a rank.
  std::array<std::uint32_t, 4> secret{};
};

struct Greeting {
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
    setsockopt(socket.get(), SOL_SOCKET, limit, &kLongestGreeting, sizeof kLongestGreeting);
  }
  return socket;
}

Socket make_socket() {
  Socket made(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  check_socket(made.get() >= 0, "make a socket");
  return configured(std::move(made));
}

Socket listen_for_children(bool are_on_this_host, Invitation& invitation) {
  Socket listener = make_socket();
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(are_on_this_host ? INADDR_LOOPBACK : INADDR_ANY);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  check_socket(bind(listener.get(), generic, size) == 0 && listen(listener.get(), SOMAXCONN) == 0 &&
                   getsockname(listener.get(), generic, &size) == 0,
               "listen on a TCP port");
  gethostname(invitation.host.data(), invitation.host.size() - 1);
  invitation.port = ntohs(address.sin_port);
  std::random_device entropy;
  for (std::uint32_t& word : invitation.secret) word = entropy();
  return listener;
}

Socket connect_to_parent(const Invitation& invitation, bool is_on_this_host, int rank) {
  const char* host = is_on_this_host ? "127.0.0.1" : invitation.host.data();
  addrinfo wanted{};
  wanted.ai_family = AF_INET;
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host, std::to_string(invitation.port).c_str(), &wanted, &found); error != 0) {
    fail<DeviceError>("cannot find the host {}: {}", host, gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  Socket line = make_socket();
  const Greeting greeting{invitation.secret, rank};
  check_socket(connect(line.get(), found->ai_addr, found->ai_addrlen) == 0 &&
                   send(line.get(), &greeting, sizeof greeting, MSG_NOSIGNAL) == sizeof greeting,
               fmt::format("reach {} over TCP", host));
  return line;
}

// The children have all connected by now, so this waits only if a greeting is lost.
std::pair<int, Socket> accept_child(const Socket& listener, const Invitation& invitation) {
  while (true) {
    Socket line = configured(Socket(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)));
    check_socket(line.get() >= 0, "accept another rank's connection");
    Greeting greeting;
    if (recv(line.get(), &greeting, sizeof greeting, MSG_WAITALL) == sizeof greeting &&
        greeting.secret == invitation.secret) {
      return {greeting.rank, std::move(line)};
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

Lifelines::Lifelines(Team& team, const Groups& hosts, std::string& obstacle) {
  const int rank = team.rank();
  const int parent = (rank - 1) / kChildren;
  std::vector<int> children;
  for (int child = rank * kChildren + 1; child <= (rank + 1) * kChildren && child < team.size(); ++child) {
    children.push_back(child);
  }
  try {
    Invitation own;
    Socket listener;
    team.together([&] {
      const auto is_near = [&](int child) { return hosts.joins(rank, child); };
      if (!children.empty()) listener = listen_for_children(std::ranges::all_of(children, is_near), own);
    });
    const std::string bytes(reinterpret_cast<const char*>(&own), sizeof own);
    Invitation parents;
    if (rank > 0)
      std::memcpy(static_cast<void*>(&parents), team.share({parent, rank}, bytes)[0].data(), sizeof parents);
    for (int child : children) team.share({rank, child}, bytes);
    team.together([&] {
      if (rank > 0) lines_.push_back({parent, connect_to_parent(parents, hosts.joins(rank, parent), rank)});
    });
    team.together([&] {
      for (std::size_t accepted = 0; accepted < children.size(); ++accepted) {
        auto [child, socket] = accept_child(listener, own);
        lines_.push_back({child, std::move(socket)});
      }
    });
  } catch (const LinkError&) {
    throw;
  } catch (const DeviceError& error) {
    lines_.clear();
    obstacle = error.what();
  }
}

void Lifelines::Line::flush() {
  if (unsent.empty()) return;
  const ssize_t sent = ::send(socket.get(), unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent > 0) unsent.erase(0, sent);
}

void Lifelines::send(const Notice& notice, int except) {
  for (Line& line : lines_) {
    if (line.rank == except) continue;
    line.unsent.append(reinterpret_cast<const char*>(&notice), sizeof notice);
    line.flush();
  }
}

std::vector<Lifelines::Arrival> Lifelines::receive() {
  std::vector<Arrival> arrivals;
  for (Line& line : lines_) {
    line.flush();
    std::array<char, sizeof(Notice)> buffer{};
    ssize_t size = 0;
    while ((size = recv(line.socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT)) > 0) {
      line.received.append(buffer.data(), size);
    }
    const int error = size == 0 ? ECONNRESET : errno;
    for (; line.received.size() >= sizeof(Notice); line.received.erase(0, sizeof(Notice))) {
      Notice notice;
      std::memcpy(static_cast<void*>(&notice), line.received.data(), sizeof notice);
      arrivals.push_back({line.rank, notice});
    }
    // Any other error is the network's, and says nothing of the process.
    if (error == ECONNRESET) arrivals.push_back({line.rank, {}});
    if (error != EAGAIN && error != EINTR) line.socket = Socket();
  }
  std::erase_if(lines_, [](const Line& line) { return line.socket.get() < 0; });
  return arrivals;
}

}  // namespace wefft
