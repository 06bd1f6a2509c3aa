#include "runtime/team/tcp_messages.hpp"

#include <sys/socket.h>

#include <cstring>

#include "planner/base/fail.hpp"

namespace wefft {

class TcpMessages::Message : public detail::PersistentRequest {
 public:
  Message(std::shared_ptr<TcpMessages> owner, Channel& channel, const detail::Transfer& transfer, bool receives)
      : owner_(std::move(owner)), channel_(channel), transfer_(transfer), receives_(receives) {}
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;
  ~Message() override { std::erase(channel_.started, this); }

  void start() override {
    header_ = own_header();
    moved_ = 0;
    is_active_ = true;
    channel_.started.push_back(this);
  }

  bool is_done() override {
    if (is_active_) owner_->progress();
    return !is_active_;
  }

  /// Returns whether the message is through.
  bool advance() {
    while (moved_ < sizeof header_) {
      if (!move(std::as_writable_bytes(std::span(header_)).subspan(moved_))) return false;
    }
    if (header_ != own_header()) {
      fail<LinkError>("rank {} and this one have made different calls. All must make the same calls in the same order",
                      transfer_.peer);
    }
    while (moved_ < sizeof header_ + transfer_.bytes) {
      if (!move(std::span(transfer_.data, transfer_.bytes).subspan(moved_ - sizeof header_))) return false;
    }
    is_active_ = false;
    return true;
  }

 private:
  using Header = std::array<std::uint64_t, 2>;

  Header own_header() const { return {transfer_.stamp, transfer_.bytes}; }

  bool move(std::span<std::byte> bytes) {
    const int socket = channel_.socket.get();
    const ssize_t size = receives_ ? ::recv(socket, bytes.data(), bytes.size(), MSG_DONTWAIT)
                                   : ::send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return false;
    if (size <= 0) {
      fail<LinkError>("rank {} has died or left ({}); look for its own message", transfer_.peer,
                      size == 0 ? "its connection is closed" : std::strerror(errno));
    }
    moved_ += size;
    return true;
  }

  std::shared_ptr<TcpMessages> owner_;
  Channel& channel_;
  detail::Transfer transfer_;
  bool receives_;
  bool is_active_ = false;
  Header header_{};
  /// It counts the header too.
  std::size_t moved_ = 0;
};

TcpMessages::TcpMessages(int rank, Listener listener, std::vector<Endpoint> endpoints)
    : rank_(rank), listener_(std::move(listener)), endpoints_(std::move(endpoints)) {}

std::unique_ptr<detail::PersistentRequest> TcpMessages::send(const detail::Transfer& transfer, Lane lane) {
  return std::make_unique<Message>(shared_from_this(), outgoing_[number_of(transfer.peer, lane)], transfer, false);
}

std::unique_ptr<detail::PersistentRequest> TcpMessages::receive(const detail::Transfer& transfer, Lane lane) {
  return std::make_unique<Message>(shared_from_this(), incoming_[number_of(transfer.peer, lane)], transfer, true);
}

TcpMessages::Channel& TcpMessages::connected(int number) {
  // TCP tries five times in so long.
  constexpr std::chrono::seconds kPatience(30);
  Channel& channel = outgoing_[number];
  if (channel.socket.get() >= 0) return channel;
  const Endpoint& peer = endpoints_[number / 2];
  try {
    channel.socket =
        connect_to(peer, peer.hostname == endpoints_[rank_].hostname, number_of(rank_, Lane(number % 2)), kPatience);
  } catch (const DeviceError& error) {
    fail<LinkError>("rank {} has died or left, or is out of reach ({})", number / 2, error.what());
  }
  return channel;
}

bool TcpMessages::has_arrived(int number) {
  try {
    while (incoming_[number].socket.get() < 0) {
      std::optional<std::pair<int, Socket>> arrived = listener_.accept();
      if (!arrived) return false;
      incoming_[arrived->first].socket = std::move(arrived->second);
    }
  } catch (const DeviceError& error) {
    throw LinkError(error.what());
  }
  return true;
}

// Nothing comes back on the connection to the sender, except its end.
void TcpMessages::watch_sender(int number) {
  try {
    char unused = 0;
    if (recv(connected(number).socket.get(), &unused, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN) return;
    fail<LinkError>("rank {} has died or left; look for its own message", number / 2);
  } catch (const LinkError&) {
    // It may have sent its message just before it left.
    if (!has_arrived(number)) throw;
  }
}

void TcpMessages::progress() {
  const auto advance = [](Channel& channel) {
    while (!channel.started.empty() && channel.started.front()->advance()) channel.started.pop_front();
  };
  for (auto& [number, channel] : outgoing_) {
    if (!channel.started.empty()) advance(connected(number));
  }
  for (auto& [number, channel] : incoming_) {
    if (channel.started.empty()) continue;
    if (has_arrived(number)) {
      advance(channel);
    } else {
      watch_sender(number);
    }
  }
}

}  // namespace wefft
