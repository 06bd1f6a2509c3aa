#include "runtime/files/windows.hpp"

#include <array>
#include <cstring>
#include <future>

#include "planner/base/fail.hpp"
#include "runtime/files/block_copier.hpp"
#include "runtime/files/first_error.hpp"
#include "runtime/streaming/slice_mover.hpp"

namespace wefft {
namespace {

// Another process needs only to know where the block lies in the whole array.
std::string position_text(const RankBlock& block) {
  Extents numbers = block.points.box.lower;
  numbers.insert(numbers.end(), block.points.box.extent.begin(), block.points.box.extent.end());
  for (const ModePlace& place : block.places) numbers.push_back(place.index);
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Index)};
}

BlockRuns runs_at(const std::string& position, const WholeArray& whole) {
  Extents numbers(position.size() / sizeof(Index));
  std::memcpy(numbers.data(), position.data(), position.size());
  const Index dims = std::ssize(whole.shape);
  const auto extent = numbers.begin() + dims;
  std::vector<ModePlace> places;
  for (auto index = extent + dims; index != numbers.end(); ++index) places.push_back({*index});
  const Box box{Extents(numbers.begin(), extent), Extents(extent, extent + dims)};
  return {whole, {.box = box, .strides = Extents(dims)}, places};
}

// In each round, every process has one window. It trades with one pair of others at a time, so that its buffers do not
// grow with the number of processes.
class WindowRounds {
 public:
  WindowRounds(Team& team, const WholeArray& whole, const std::vector<RankBlock>& blocks, const Windows& windows)
      : team_(team), whole_(whole), bounds_(windows.bounds), window_length_(windows.bytes / whole.element_bytes) {
    for (int process = 0; process < team.size(); ++process)
      rounds_ = std::max(rounds_, ceil_div(bounds_[process + 1] - bounds_[process], window_length_));
    const std::vector<std::string> positions = team.gather_texts(position_text(blocks.front()));
    team.together([&] {
      for (const std::string& position : positions) runs_.push_back(runs_at(position, whole));
      buffer_bytes_ = std::min(window_length_, product(whole.shape)) * whole.element_bytes;
      memory_owner_ = make_link(blocks.front().gpu);
      memory_ = memory_owner_->staging(buffer_bytes_ * (team.size() == 1 ? kOutgoing : kBuffers));
      for (const RankBlock& block : blocks) copiers_.emplace_back(whole, block, buffer(kScratch));
    });
  }

  void collect(const WindowWork& take) {
    error_.attempt([&] { std::ranges::for_each(copiers_, &BlockCopier::begin_downloads); });
    for (Index round = 0; round < rounds_; ++round) {
      const HostPart window = own_window(round);
      error_.attempt([&] {
        for (BlockCopier& copier : copiers_) copier.download(window);
      });
      for_each_pair([&](int to, int from) {
        const HostPart outgoing{buffer(kOutgoing), range_of(to, round), true};
        const Index sent = runs_[team_.rank()].points_in(outgoing.range);
        if (sent > 0) error_.attempt([&] { copiers_.front().download(outgoing); });
        trade(to, sent, from, runs_[from].points_in(window.range));
        std::byte* next = buffer(kIncoming);
        for_each_run(from, window,
                     [&](std::byte* run, Index bytes) { std::memcpy(run, std::exchange(next, next + bytes), bytes); });
      });
      finish_work();
      start_work(take, window);
    }
    finish_work();
  }

  void distribute(const WindowWork& fill) {
    start_work(fill, own_window(0));
    for (Index round = 0; round < rounds_; ++round) {
      const HostPart window = own_window(round);
      finish_work();
      start_work(fill, own_window(round + 1));
      error_.attempt([&] {
        for (BlockCopier& copier : copiers_) copier.upload(window);
      });
      for_each_pair([&](int to, int from) {
        std::byte* next = buffer(kOutgoing);
        for_each_run(to, window,
                     [&](std::byte* run, Index bytes) { std::memcpy(std::exchange(next, next + bytes), run, bytes); });
        const HostPart incoming{buffer(kIncoming), range_of(from, round), true};
        const Index received = runs_[team_.rank()].points_in(incoming.range);
        trade(to, runs_[to].points_in(window.range), from, received);
        if (received > 0) error_.attempt([&] { copiers_.front().upload(incoming); });
      });
    }
    error_.attempt([&] { std::ranges::for_each(copiers_, &BlockCopier::finish_uploads); });
    finish_work();
  }

 private:
  // The first two buffers take the windows in turn. A process that is alone needs none for messages.
  static constexpr int kScratch = 2;
  static constexpr int kOutgoing = 3;
  static constexpr int kIncoming = 4;
  static constexpr int kBuffers = 5;

  std::byte* buffer(Index number) const { return memory_ + number * buffer_bytes_; }

  ElementRange range_of(int process, Index round) const {
    const auto start_of = [&](Index window) {
      const Index start = std::min(bounds_[process] + window * window_length_, bounds_[process + 1]);
      return std::clamp<Index>(start, 0, product(whole_.shape));
    };
    return {start_of(round), start_of(round + 1)};
  }

  HostPart own_window(Index round) const { return {buffer(round % 2), range_of(team_.rank(), round), false}; }

  template <class Visit>
  void for_each_pair(const Visit& visit) const {
    const int size = team_.size();
    for (int distance = 1; distance < size; ++distance)
      visit((team_.rank() + distance) % size, (team_.rank() + size - distance) % size);
  }

  // Calls `visit` with each stretch of the window that a process's block has.
  template <class Visit>
  void for_each_run(int process, const HostPart& window, const Visit& visit) const {
    const Index bytes = whole_.element_bytes;
    runs_[process].for_each(window.range, [&](const Run& run) {
      visit(window.memory + (run.in_file - window.range.begin) * bytes, run.length * bytes);
    });
  }

  // Sends the outgoing buffer's first elements, and receives into the incoming one.
  void trade(int to, Index sent, int from, Index received) {
    const auto transfer = [&](int peer, int number, Index elements) {
      return detail::Transfer{peer, buffer(number), static_cast<std::size_t>(elements * whole_.element_bytes)};
    };
    detail::Communicator& communicator = team_.communicator();
    try {
      std::vector<std::unique_ptr<detail::PersistentRequest>> requests;
      if (received > 0) requests.push_back(communicator.receive(transfer(from, kIncoming, received)));
      if (sent > 0) requests.push_back(communicator.send(transfer(to, kOutgoing, sent)));
      for (const auto& request : requests) request->start();
      for (const auto& request : requests)
        team_.watchdog().wait_until([&] { return request->is_done(); }, "for another rank's part of an array");
    } catch (const LinkError& error) {
      keep_forever(memory_owner_);
      team_.watchdog().give_up(fmt::format("lost its link: {}", error.what()));
    }
  }

  void start_work(const WindowWork& work, const HostPart& window) {
    if (window.range.length() == 0) return;
    const std::span bytes(window.memory, window.range.length() * whole_.element_bytes);
    error_.attempt([&] { work_ = std::async(std::launch::async, std::cref(work), window.range, bytes); });
  }

  // Collective.
  void finish_work() {
    if (work_.valid()) error_.attempt([&] { work_.get(); });
    team_.watchdog().check_interrupt([] { return "for an array to be saved, loaded or gathered"; });
    error_.share(team_);
  }

  Team& team_;
  const WholeArray& whole_;
  const Extents& bounds_;
  Index window_length_;
  Index rounds_ = 0;
  /// Each process's block has an entry.
  std::vector<BlockRuns> runs_;
  std::shared_ptr<Link> memory_owner_;
  std::byte* memory_ = nullptr;
  Index buffer_bytes_ = 0;
  std::vector<BlockCopier> copiers_;
  FirstError error_;
  /// It is the last member, so that its thread ends before the buffers are freed.
  std::future<void> work_;
};

}  // namespace

void collect_windows(Team& team, const WholeArray& whole, const std::vector<RankBlock>& blocks, const Windows& windows,
                     const WindowWork& take) {
  WindowRounds(team, whole, blocks, windows).collect(take);
}

void distribute_windows(Team& team, const WholeArray& whole, const std::vector<RankBlock>& blocks,
                        const Windows& windows, const WindowWork& fill) {
  WindowRounds(team, whole, blocks, windows).distribute(fill);
}

}  // namespace wefft
