#include "cli/machine/link_meter.hpp"

#include <algorithm>
#include <chrono>

#include "planner/base/fail.hpp"

namespace wefft {
namespace {

// A message is large enough to fill a fast link, and small enough to cross a slow one soon.
constexpr Index kGpuMessageBytes = Index{64} << 20;
constexpr Index kCpuMessageBytes = Index{16} << 20;
constexpr Index kMostBytesInProcess = Index{1} << 30;
constexpr double kSecondsPerPair = 0.03;
constexpr double kMostMessages = 100;

constexpr Element kElement{f64, false};

// This program does nothing but send one message between the starts of two workspaces.
Program message_program(const Machine& machine, int rank, RankPair pair, Transport transport, Index bytes) {
  const Box box{{0}, {bytes / kElement.bytes()}};
  const Piece piece{.box = box, .rank = rank, .strides = {1}};
  ExchangeStep exchange{transport, {}, {}};
  if (rank == pair.from) exchange.sends.push_back({pair.to, piece});
  if (rank == pair.to) exchange.receives.push_back({pair.from, piece});
  return {.rank = rank,
          .ranks = machine.ranks,
          .shares_graph = machine.shares_graph(),
          .values = {{"message", kElement, box, volume(box)}},
          .steps = {{"enter", SignalStep{}, {}, {}},
                    {"link measurement", exchange, {{rank, 0}}, {}},
                    {"leave", SignalStep{}, {{rank, 1}}, {}}},
          .workspace_bytes = bytes};
}

// Runs `message_program` as a plan's program would be run. Only the processes of the pair make one.
struct MessageRunner {
  MessageRunner(const detail::WorkspaceState& workspace, RankPair pair, Transport transport)
      : arguments(workspace.memory.size()) {
    const detail::ContextState& context = *workspace.context;
    Wiring wiring{{}, workspace.lock.get(), nullptr, !context.machine.gpu_aware_mpi};
    for (int local = 0; local < context.local_ranks(); ++local) {
      programs.push_back(message_program(context.machine, context.first_rank() + local, pair, transport,
                                         static_cast<Index>(workspace.bytes)));
      wiring.scratch.push_back({workspace.memory[local]});
    }
    const Program& first = programs.front();
    if (transport == Transport::nccl) {
      // The board carries no signals, but shows the watchdog a GPU that is stuck in NCCL.
      wiring.board = &board.emplace(first, std::vector{first.rank},
                                    allocate_shared_on_host(SignalBoard::bytes_for(first, 1)).memory);
    }
    executable = context.backend->prepare(programs);
    executable->load(std::vector<CompiledKernel>(first.steps.size()), wiring);
  }

  std::vector<Arguments> arguments;
  std::vector<Program> programs;
  std::optional<SignalBoard> board;
  std::unique_ptr<Executable> executable;
};

void add_evenly_spread(const std::vector<int>& ranks, std::vector<RankPair>& pairs) {
  const Index taken = std::min(count(ranks), kMostRanksMeasured);
  for (Index index = 0; index < taken; ++index) {
    pairs.push_back({0, ranks[index * (count(ranks) - 1) / std::max<Index>(1, taken - 1)]});
  }
}

}  // namespace

std::vector<RankPair> pairs_to_measure(const Machine& machine) {
  std::vector<RankPair> pairs;
  if (machine.ranks <= kMostRanksMeasured) {
    for (int from = 0; from < machine.ranks; ++from) {
      for (int to = from + 1; to < machine.ranks; ++to) pairs.push_back({from, to});
    }
    return pairs;
  }
  std::vector<int> neighbours;
  std::vector<int> leaders;
  for (int rank = 1; rank < machine.ranks; ++rank) {
    if (machine.nodes.joins(0, rank)) neighbours.push_back(rank);
    if (machine.nodes.leader(rank) == rank) leaders.push_back(rank);
  }
  add_evenly_spread(neighbours, pairs);
  add_evenly_spread(leaders, pairs);
  return pairs;
}

LinkMeter::LinkMeter(const Context& context, Transport transport)
    : context_(detail::Access::state(context)), links_(links_of(context_->machine, transport)) {
  const Machine& machine = context_->machine;
  const int outsider = links_.peers.first_outsider(machine.ranks);
  if (transport == Transport::peer && outsider < machine.ranks) {
    fail<Unsupported>("the peer transport cannot join ranks 0 and {}: {}. Use auto", outsider,
                      why_not_peers(machine, 0, outsider));
  }
  const Index bytes = std::min(context.on_gpu() ? kGpuMessageBytes : kCpuMessageBytes,
                               round_up(kMostBytesInProcess / context.local_ranks(), kBufferAlignment));
  workspace_ = detail::allocate_workspace(context_, bytes);
  if (machine.shares_graph()) return;
  workspace_->peers =
      std::make_unique<PeerMemory>(context_->team, *context_->backend, links_.peers, workspace_->shared);
  workspace_->shared = {};
  if (outsider < machine.ranks) context_->require_link(links_.link);
}

bool LinkMeter::is_local(int rank) const {
  return rank >= context_->first_rank() && rank < context_->first_rank() + context_->local_ranks();
}

std::byte* LinkMeter::buffer(int rank) const {
  return (is_local(rank) ? workspace_->memory[rank - context_->first_rank()] : workspace_->peers->workspaces().at(rank))
      .get();
}

LinkMeter::Send LinkMeter::sender_for(RankPair pair, Transport transport) const {
  Team& team = context_->team;
  Send send = [] {};
  if (transport == Transport::peer && !context_->machine.shares_graph()) {
    team.together([&] {
      if (!is_local(pair.from)) return;
      send = [this, pair, copy = std::shared_ptr(context_->backend->make_copy(CopyWay::within_device))] {
        copy->start(buffer(pair.to), buffer(pair.from), message_bytes());
        while (!copy->is_done()) context_->team.watchdog().check();
      };
    });
    return send;
  }
  // In one process, a copy between peers takes the path that their stores do.
  const Transport link = transport == Transport::peer ? Transport::copy : transport;
  std::shared_ptr<MessageRunner> runner;
  team.together([&] {
    if (is_local(pair.from) || is_local(pair.to)) runner = std::make_shared<MessageRunner>(*workspace_, pair, link);
  });
  team.together([&] {
    if (!runner) return;
    runner->executable->connect();
    send = [runner] { runner->executable->run({.arguments = runner->arguments}); };
  });
  return send;
}

double LinkMeter::seconds_for(const Send& send, int messages) const {
  Team& team = context_->team;
  std::chrono::nanoseconds taken{};
  team.barrier();
  team.together([&] {
    const auto start = Watchdog::Clock::now();
    for (int message = 0; message < messages; ++message) send();
    context_->backend->synchronize();
    taken = Watchdog::Clock::now() - start;
  });
  const std::chrono::nanoseconds longest(team.maximum(taken.count()));
  return std::chrono::duration<double>(longest).count();
}

LinkReading LinkMeter::measure(RankPair pair) {
  Team& team = context_->team;
  Backend& backend = *context_->backend;
  const Transport transport = links_.between(pair.from, pair.to);
  const Send send = sender_for(pair, transport);
  seconds_for(send, 1);  // The first message pays for page faults and registrations.

  std::vector<std::uint64_t> words;
  ++measurements_;
  team.together([&] {
    if (is_local(pair.from) || is_local(pair.to)) words = pattern_words(message_bytes(), measurements_);
    if (!is_local(pair.from)) return;
    backend.copy(pair.from - context_->first_rank(), buffer(pair.from), words.data(), message_bytes());
  });

  double seconds = seconds_for(send, 1);
  const auto messages = static_cast<int>(std::min(kSecondsPerPair / seconds, kMostMessages));
  if (messages > 1) seconds = seconds_for(send, messages) / messages;

  bool is_right = true;
  team.together([&] {
    if (!is_local(pair.to)) return;
    std::vector<std::uint64_t> arrived(words.size());
    backend.copy(pair.to - context_->first_rank(), arrived.data(), buffer(pair.to), message_bytes());
    is_right = arrived == words;
  });
  return {pair, transport, static_cast<double>(message_bytes()) / seconds, team.all(is_right)};
}

}  // namespace wefft
