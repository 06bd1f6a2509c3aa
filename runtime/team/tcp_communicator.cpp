#include "runtime/team/tcp_communicator.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "runtime/team/launcher.hpp"
#include "runtime/team/tcp_messages.hpp"

namespace wefft {
namespace {

using Lane = TcpMessages::Lane;
using Messages = std::vector<std::unique_ptr<detail::PersistentRequest>>;

// A collective in rounds, in which each rank sends to the one that is 1, 2, 4 and so on ahead of it.
class Rounds : public detail::Request {
 public:
  /// The function takes what the last round has brought, and gives the messages for a distance. Its last call has one
  /// of at least `size`, and must give none.
  Rounds(int size, std::function<Messages(int)> round) : size_(size), round_(std::move(round)) {}

  bool is_done() override {
    while (std::ranges::all_of(messages_, [](const auto& message) { return message->is_done(); })) {
      if (distance_ >= 2 * size_) return true;
      messages_ = round_(distance_);
      distance_ *= 2;
      for (const auto& message : messages_) message->start();
    }
    return false;
  }

 private:
  int size_;
  std::function<Messages(int)> round_;
  int distance_ = 1;
  Messages messages_;
};

class TcpCommunicator : public detail::Communicator {
 public:
  TcpCommunicator(int rank, int size, std::shared_ptr<TcpMessages> messages)
      : rank_(rank), size_(size), messages_(std::move(messages)) {}

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  std::string_view name() const override { return "TCP"; }
  bool takes_gpu_pointers() const override { return false; }
  void progress() override { messages_->progress(); }
  void before_end(std::function<void()> /*callback*/) override {}

  std::unique_ptr<detail::Request> open() override {
    return rounds([](int /*distance*/) { return Messages(); });
  }

  std::unique_ptr<detail::Request> minimum(std::int64_t& value) override {
    return rounds([this, &value, other = std::make_shared<std::int64_t>(value)](int distance) {
      value = std::min(value, *other);
      return trade(distance, std::span(&value, 1), std::span(other.get(), 1));
    });
  }

  std::unique_ptr<detail::Request> broadcast(std::span<std::byte> data, int root) override {
    return rounds([this, data, place = (rank_ - root + size_) % size_](int distance) {
      const bool sends = place < distance && place + distance < size_;
      const bool receives = place >= distance && place < 2 * distance;
      return trade(distance, data.first(sends ? data.size() : 0), data.first(receives ? data.size() : 0));
    });
  }

  // Meanwhile, entry i is that of the rank which is i behind this one.
  std::unique_ptr<detail::Request> gather(std::span<std::int64_t> values) override {
    values[0] = values[rank_];
    return rounds([this, values](int distance) {
      if (distance < size_) {
        const int entries = std::min(distance, size_ - distance);
        return trade(distance, values.first(entries), values.subspan(distance, entries));
      }
      std::ranges::reverse(values.first(rank_ + 1));
      std::ranges::reverse(values.subspan(rank_ + 1));
      return Messages();
    });
  }

  std::unique_ptr<detail::PersistentRequest> send(const detail::Transfer& transfer) override {
    return messages_->send(transfer, Lane::transfers);
  }
  std::unique_ptr<detail::PersistentRequest> receive(const detail::Transfer& transfer) override {
    return messages_->receive(transfer, Lane::transfers);
  }

 private:
  std::unique_ptr<detail::Request> rounds(std::function<Messages(int)> round) const {
    return std::make_unique<Rounds>(size_, std::move(round));
  }

  template <class T>
  Messages trade(int distance, std::span<T> sent, std::span<T> received) const {
    const auto transfer = [&](int peer, std::span<T> data) {
      return detail::Transfer{peer % size_, std::as_writable_bytes(data).data(), data.size_bytes()};
    };
    Messages both;
    if (distance >= size_) return both;
    if (!sent.empty()) both.push_back(messages_->send(transfer(rank_ + distance, sent), Lane::collectives));
    if (!received.empty())
      both.push_back(messages_->receive(transfer(rank_ + size_ - distance, received), Lane::collectives));
    return both;
  }

  int rank_;
  int size_;
  std::shared_ptr<TcpMessages> messages_;
};

template <class Record>
std::vector<Record> gathered(const Record& own, int size, const AllGather& all_gather) {
  std::vector<Record> all(size);
  all_gather(std::as_bytes(std::span(&own, 1)), std::as_writable_bytes(std::span(all)));
  return all;
}

}  // namespace

std::unique_ptr<detail::Communicator> make_tcp_communicator(int rank, int size, const AllGather& all_gather) {
  if (!all_gather) fail<BadRequest>("there is no all-gather; give a function");
  struct Greeting {
    int rank = -1;
    std::array<char, 256> hostname{};
    std::array<char, 40> boot_id{};
  } own{rank};
  boot_id().copy(own.boot_id.data(), own.boot_id.size());
  hostname().copy(own.hostname.data(), own.hostname.size() - 1);
  const std::vector<Greeting> all = gathered(own, size, all_gather);
  for (int place = 0; place < size; ++place) {
    if (all[place].rank == place) continue;
    fail<BadRequest>("entry {} of the all-gather is from rank {}; it must give the bytes of ranks 0 to {} in turn",
                     place, all[place].rank, size - 1);
  }
  if (rank < 0 || rank >= size || all[rank].hostname != own.hostname)
    fail<BadRequest>("this process is rank {}, and the all-gather has not given it its own bytes there", rank);
  std::map<std::string, int> first_of_name;
  for (const Greeting& one : all) {
    const Greeting& first = all[first_of_name.try_emplace(one.hostname.data(), one.rank).first->second];
    if (first.boot_id == one.boot_id) continue;
    fail<BadRequest>("ranks {} and {} are on different nodes with the host name {}; give each node its own", first.rank,
                     one.rank, one.hostname.data());
  }

  // A process that cannot listen must still take part, and the others know it by the port 0.
  std::optional<Listener> listener;
  std::string obstacle = "see its own message";
  try {
    listener.emplace(std::ranges::count(all, own.hostname, &Greeting::hostname) == size);
  } catch (const DeviceError& error) {
    obstacle = error.what();
  }
  std::vector<Endpoint> endpoints = gathered(listener ? listener->endpoint() : Endpoint(), size, all_gather);
  if (const auto deaf = std::ranges::find(endpoints, 0, &Endpoint::port); deaf != endpoints.end() || !listener)
    fail<DeviceError>("rank {} cannot take TCP connections: {}", deaf - endpoints.begin(), obstacle);
  return std::make_unique<TcpCommunicator>(
      rank, size, std::make_shared<TcpMessages>(rank, std::move(*listener), std::move(endpoints)));
}

}  // namespace wefft
