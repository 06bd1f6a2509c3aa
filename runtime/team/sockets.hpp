// TCP connections between the processes of a context. Each opens with a secret, so that nothing outside the job can
// pass for a rank.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace wefft {

/// A socket that a forked child does not inherit, since the child would keep it open after this process has died.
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

/// Where a process listens. It travels as bytes, between processes of one build.
struct Endpoint {
  std::array<char, 256> hostname{};
  std::uint16_t port = 0;
  std::array<std::uint32_t, 4> secret{};
};

/// The listener learns the `number`, which says who has connected. Throws `DeviceError` if nobody answers in time.
Socket connect_to(const Endpoint& endpoint, bool is_on_this_node, int number, std::chrono::seconds patience);

class Listener {
 public:
  /// Throws `DeviceError`.
  explicit Listener(bool is_for_this_node_only);

  const Endpoint& endpoint() const { return endpoint_; }
  /// Returns a connection that has given the secret, and its number. It does not wait for one. Throws
  /// `DeviceError` if the process may open no more.
  std::optional<std::pair<int, Socket>> accept();

 private:
  Socket socket_;
  Endpoint endpoint_;
  std::vector<Socket> unknown_;
};

}  // namespace wefft
