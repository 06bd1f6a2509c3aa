#include "runtime/team/sockets.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <memory>
#include <mutex>
#include <random>
#include <set>

#include "planner/base/fail.hpp"
#include "runtime/team/launcher.hpp"

namespace wefft {
namespace {

constexpr timeval kLongestSend{2, 0};
// Strangers that connect and say nothing must not use up the process's descriptors.
constexpr std::size_t kMostUnknown = 256;

struct Handshake {
  std::array<std::uint32_t, 4> secret{};
  int number = 0;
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
  if (worked) return;
  const char* cause = errno == EINPROGRESS || errno == EALREADY ? "no answer" : std::strerror(errno);
  fail<DeviceError>("cannot {}: {}{}", action, cause, errno == EMFILE ? "; raise ulimit -n" : "");
}

Socket configured(Socket socket) {
  const int on = 1;
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &kLongestSend, sizeof kLongestSend);
  return socket;
}

Socket make_socket(int flags = 0) {
  Socket made(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
  check_socket(made.get() >= 0, "make a socket");
  return configured(std::move(made));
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

Socket connect_to(const Endpoint& endpoint, bool is_on_this_node, int number, std::chrono::seconds patience) {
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
  const Handshake handshake{endpoint.secret, number};
  const std::string action = fmt::format("reach {} over TCP", node);
  const timeval longest{patience.count(), 0};
  setsockopt(connection.get(), SOL_SOCKET, SO_SNDTIMEO, &longest, sizeof longest);
  check_socket(TEMP_FAILURE_RETRY(connect(connection.get(), found->ai_addr, found->ai_addrlen)) == 0 &&
                   send(connection.get(), &handshake, sizeof handshake, MSG_NOSIGNAL) == sizeof handshake,
               action);
  return configured(std::move(connection));
}

Listener::Listener(bool is_for_this_node_only) : socket_(make_socket(SOCK_NONBLOCK)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(is_for_this_node_only ? INADDR_LOOPBACK : INADDR_ANY);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  check_socket(bind(socket_.get(), generic, size) == 0 && listen(socket_.get(), SOMAXCONN) == 0 &&
                   getsockname(socket_.get(), generic, &size) == 0,
               "listen on a TCP port");
  hostname().copy(endpoint_.hostname.data(), endpoint_.hostname.size() - 1);
  endpoint_.port = ntohs(address.sin_port);
  std::random_device entropy;
  for (std::uint32_t& word : endpoint_.secret) word = entropy();
}

std::optional<std::pair<int, Socket>> Listener::accept() {
  while (unknown_.size() < kMostUnknown) {
    Socket arrived(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    check_socket(arrived.get() >= 0 || (errno != EMFILE && errno != ENFILE), "accept a TCP connection");
    if (arrived.get() < 0) break;
    unknown_.push_back(configured(std::move(arrived)));
  }
  for (auto connection = unknown_.begin(); connection != unknown_.end();) {
    // A handshake is sent whole, and is too short to be cut on the way.
    Handshake handshake;
    const ssize_t size = recv(connection->get(), &handshake, sizeof handshake, MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN && unknown_.size() < kMostUnknown) {
      ++connection;
      continue;
    }
    Socket taken = std::move(*connection);
    connection = unknown_.erase(connection);
    if (size == sizeof handshake && handshake.secret == endpoint_.secret)
      return std::pair(handshake.number, std::move(taken));
  }
  return {};
}

}  // namespace wefft
