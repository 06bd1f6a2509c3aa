#include "runtime/backend/mpi_exchanges.hpp"

#include <algorithm>

namespace wefft {
namespace {

// A segment is large enough to fill a link, and small enough that the first and the last copy take little time.
constexpr std::size_t kStagedSegmentBytes = std::size_t{2} << 20;
constexpr int kSegmentsInFlight = 4;

}  // namespace

MpiExchanges::MpiExchanges(Team& team, Backend& backend, const Addresses& addresses, bool staged, Stamp stamp)
    : staged_(staged), workspace_(addresses.scratch.front().values) {
  const Program& program = addresses.programs.front();
  for (int step = 0; step < count(program.steps); ++step) channels_.push_back(cut_into_segments(addresses, step));
  assign_staging(backend, program.rank);
  for (std::vector<Channel>& channels : channels_) {
    for (Channel& channel : channels) {
      if (channel.peer == program.rank) continue;
      for (Segment& segment : channel.segments) {
        const detail::Transfer transfer{channel.peer, staged ? segment.staging : segment.data, segment.bytes, stamp};
        segment.request = channel.receives ? team.communicator().receive(transfer) : team.communicator().send(transfer);
      }
    }
  }
}

MpiExchanges::~MpiExchanges() {
  // MPI cannot take a message back.
  if (!is_done()) keep_forever(staged_ ? pinned_ : workspace_);
}

std::vector<MpiExchanges::Channel> MpiExchanges::cut_into_segments(const Addresses& addresses, int step) const {
  const Program& program = addresses.programs.front();
  const auto* exchange = std::get_if<ExchangeStep>(&program.steps[step].work);
  if (exchange == nullptr) return {};
  std::vector<Channel> channels;
  const std::size_t most = staged_ ? kStagedSegmentBytes : detail::Communicator::kMostBytes;
  for (bool receives : {true, false}) {
    std::vector<detail::Transfer> transfers = addresses.remote(receives ? exchange->receives : exchange->sends);
    // Each rank begins with the next one, so that they do not all send to rank 0 first.
    std::stable_partition(transfers.begin(), transfers.end(), [&](const auto& to) { return to.peer > program.rank; });
    for (const detail::Transfer& transfer : transfers) {
      Channel& channel = channels.emplace_back(Channel{transfer.peer, receives});
      for (std::size_t done = 0; done < transfer.bytes; done += most) {
        channel.segments.push_back({transfer.data + done, std::min(most, transfer.bytes - done)});
      }
    }
  }
  for (const Message& send : exchange->sends) {
    if (send.peer != program.rank) continue;
    Segment& own = channels.emplace_back(Channel{send.peer, false})
                       .segments.emplace_back(Segment{addresses.of(send.piece), addresses.bytes(send)});
    own.staging = addresses.of(addresses.receive_for(send, step).piece);
  }
  return channels;
}

// A channel's segments take turns in a few staging buffers, each with a `Copy` of its own.
void MpiExchanges::assign_staging(Backend& backend, int rank) {
  std::vector<std::pair<Segment*, std::size_t>> offsets;
  std::size_t most_bytes = 0;
  for (std::vector<Channel>& channels : channels_) {
    std::size_t bytes = 0;
    std::map<CopyWay, int> used;
    const auto next_copy = [&](CopyWay way) {
      std::vector<std::unique_ptr<Copy>>& pool = copies_[way];
      if (used[way] == count(pool)) pool.push_back(backend.make_copy(way));
      return pool[used[way]++].get();
    };
    for (Channel& channel : channels) {
      if (channel.peer == rank) channel.segments[0].copy = next_copy(CopyWay::within_device);
      for (int turn = 0; staged_ && channel.peer != rank && turn < std::min(kSegmentsInFlight, count(channel.segments));
           ++turn) {
        Copy* copy = next_copy(channel.receives ? CopyWay::to_device : CopyWay::to_host);
        for (int index = turn; index < count(channel.segments); index += kSegmentsInFlight) {
          channel.segments[index].copy = copy;
          offsets.emplace_back(&channel.segments[index], bytes);
        }
        bytes += round_up(static_cast<Index>(channel.segments[turn].bytes), kBufferAlignment);
      }
    }
    most_bytes = std::max(most_bytes, bytes);
  }
  pinned_ = backend.allocate_pinned(most_bytes);
  for (const auto& [segment, offset] : offsets) segment->staging = pinned_.get() + offset;
}

bool MpiExchanges::Channel::advance() {
  const auto start = [&](Segment& segment, bool copying) {
    if (!copying && segment.request) segment.request->start();
    if (!copying || segment.copy == nullptr) return;
    segment.copy->start(receives ? segment.data : segment.staging, receives ? segment.staging : segment.data,
                        segment.bytes);
  };
  const auto is_over = [](Segment& segment, bool copying) {
    return copying ? segment.copy == nullptr || segment.copy->is_done()
                   : !segment.request || segment.request->is_done();
  };
  const int before = begun + handed_on + finished;
  while (begun < std::min(count(segments), finished + kSegmentsInFlight)) start(segments[begun++], !receives);
  while (handed_on < begun && is_over(segments[handed_on], !receives)) start(segments[handed_on++], receives);
  while (finished < handed_on && is_over(segments[finished], receives)) ++finished;
  return begun + handed_on + finished > before;
}

void MpiExchanges::start(int step) {
  running_ = channels_[step];
  for (Channel& channel : running_) channel.begun = channel.handed_on = channel.finished = 0;
}

bool MpiExchanges::advance() {
  bool moved = false;
  for (Channel& channel : running_) moved = channel.advance() || moved;
  return moved;
}

bool MpiExchanges::is_done() const {
  return std::all_of(running_.begin(), running_.end(), [](const Channel& channel) { return channel.is_done(); });
}

std::vector<int> MpiExchanges::awaited() const {
  std::vector<int> ranks;
  for (const Channel& channel : running_) {
    if (!channel.is_done()) ranks.push_back(channel.peer);
  }
  return ranks;
}

}  // namespace wefft
