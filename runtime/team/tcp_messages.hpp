// Messages between processes over TCP. A rank connects to another at their first message, and only that blocks.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "runtime/team/sockets.hpp"
#include "wefft/communicator.hpp"

namespace wefft {

class TcpMessages : public std::enable_shared_from_this<TcpMessages> {
 public:
  /// Messages match in the order in which they are started, in each lane apart.
  enum class Lane { collectives, transfers };

  TcpMessages(int rank, Listener listener, std::vector<Endpoint> endpoints);

  std::unique_ptr<detail::PersistentRequest> send(const detail::Transfer& transfer, Lane lane);
  std::unique_ptr<detail::PersistentRequest> receive(const detail::Transfer& transfer, Lane lane);
  /// Moves whatever can move now. Throws `LinkError`.
  void progress();

 private:
  class Message;

  /// One direction of one lane between two ranks.
  struct Channel {
    Socket socket = Socket();
    std::deque<Message*> started = {};
  };

  static int number_of(int rank, Lane lane) { return 2 * rank + static_cast<int>(lane); }

  Channel& connected(int number);
  bool has_arrived(int number);
  /// Throws `LinkError` if the rank will never connect.
  void watch_sender(int number);

  int rank_;
  Listener listener_;
  std::vector<Endpoint> endpoints_;
  std::map<int, Channel> outgoing_;
  std::map<int, Channel> incoming_;
};

}  // namespace wefft
