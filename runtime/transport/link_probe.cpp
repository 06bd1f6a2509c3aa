#include "runtime/transport/link_probe.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "planner/base/fail.hpp"
#include "planner/problem/links.hpp"
#include "runtime/backend/mpi_exchanges.hpp"

namespace wefft {
namespace {

constexpr std::size_t kTriedBytes = std::size_t{256} << 10;
constexpr std::size_t kComparedBytes = std::size_t{8} << 20;
// Two libraries on one network are within a factor of two, and TCP on a cluster's fabric is five to ten times slower.
constexpr double kLeastGainOfMpi = 3;
constexpr double kClearMargin = 1.3;
constexpr int kMostComparisons = 5;

// Every rank sends a message to the one `shift` after it.
class Shift {
 public:
  Shift(Team& team, Backend& backend, int shift, std::size_t bytes)
      : team_(team),
        backend_(backend),
        bytes_(bytes),
        to_((team.rank() + shift) % team.size()),
        from_((team.rank() + team.size() - shift) % team.size()) {
    team.together([&] { buffer_ = backend.allocate(0, 2 * bytes); });
  }

  // These return the slowest rank's best time, in seconds. They throw `Unsupported` on all if the link fails.
  double by_nccl() {
    return checked([&] { return backend_.time_nccl({to_, buffer_.get(), bytes_}, {from_, inbox(), bytes_}, buffer_); });
  }

  double by_mpi(bool staged) {
    constexpr Element kWord{f64, false};
    const Box box{{0}, {static_cast<Index>(bytes_) / kWord.bytes()}};
    const Piece sent{box, team_.rank(), 0, 0, {1}};
    const Piece received{box, team_.rank(), 0, volume(box), {1}};
    const std::vector<Program> programs{
        {.rank = team_.rank(),
         .ranks = team_.size(),
         .values = {{"messages", kWord, box, 2 * volume(box)}},
         .steps = {{"link probe", ExchangeStep{Transport::mpi, {{to_, sent}}, {{from_, received}}}, {}, {}}}}};
    const std::vector<Scratch> scratch{{buffer_}};
    std::optional<MpiExchanges> exchanges;
    team_.together([&] { exchanges.emplace(team_, backend_, Addresses{programs, scratch, {}}, staged, kNoPlan); });
    return checked([&] {
      std::chrono::duration<double> best = std::chrono::duration<double>::max();
      for (int message = 0; message < kMessagesInProbe; ++message) best = std::min(best, time(*exchanges));
      return best.count();
    });
  }

 private:
  std::byte* inbox() const { return buffer_.get() + bytes_; }

  std::chrono::duration<double> time(MpiExchanges& exchanges) const {
    const auto start = Watchdog::Clock::now();
    try {
      for (exchanges.start(0); !exchanges.is_done();) {
        if (!exchanges.advance()) team_.watchdog().keep_waiting(start, [] { return "for a first MPI message"; });
      }
    } catch (const DeviceError& error) {
      // A message that MPI has begun cannot be taken back.
      team_.watchdog().give_up(
          fmt::format(R"(failed in its first MPI message: {}. If MPI only claims to take GPU memory, give the machine )"
                      R"({{"gpu_aware_mpi": false}})",
                      error.what()));
    }
    return Watchdog::Clock::now() - start;
  }

  double checked(const std::function<double()>& send) {
    team_.together([&] {
      std::vector<std::uint64_t> words = pattern_words(bytes_, team_.rank());
      words.resize(2 * words.size());
      backend_.copy(0, buffer_.get(), words.data(), 2 * bytes_);
    });
    const double seconds = send();
    team_.together([&] {
      std::vector<std::uint64_t> words(bytes_ / sizeof(std::uint64_t));
      backend_.copy(0, words.data(), inbox(), bytes_);
      if (words != pattern_words(bytes_, from_)) fail<Unsupported>("a message arrives with wrong data");
    });
    return static_cast<double>(team_.maximum(static_cast<std::int64_t>(seconds * 1e9))) / 1e9;
  }

  Team& team_;
  Backend& backend_;
  std::size_t bytes_;
  int to_;
  int from_;
  Memory buffer_;
};

// These shifts try each kind of pair: neighbours, ranks of two peer groups, and ranks of two nodes.
std::set<int> shifts_for(const Machine& machine) {
  std::set<int> shifts{1, machine.peers.first_outsider(machine.ranks), machine.nodes.first_outsider(machine.ranks)};
  shifts.erase(machine.ranks);
  return shifts;
}

// MPI's messages are staged, which every MPI can take. Other work only slows a message, so the best times count.
void compare_links(Team& team, Backend& backend, Machine& machine) {
  Shift across_nodes(team, backend, *shifts_for(machine).rbegin(), kComparedBytes);
  double by_nccl = std::numeric_limits<double>::infinity();
  double by_mpi = by_nccl;
  for (int comparison = 0; comparison < kMostComparisons; ++comparison) {
    by_nccl = std::min(by_nccl, across_nodes.by_nccl());
    by_mpi = std::min(by_mpi, across_nodes.by_mpi(true));
    if (by_nccl * kClearMargin < kLeastGainOfMpi * by_mpi) break;
  }
  machine.prefers_mpi = by_nccl > kLeastGainOfMpi * by_mpi;
  if (!machine.prefers_mpi) return;
  const auto rate = [](double seconds) { return kComparedBytes / seconds / kGigabyte; };
  team.log_once(fmt::format(
      "NCCL sends {0:.2f} GB/s between nodes and {2} {1:.2f}, so {2} carries the messages. Install NCCL's "
      "plug-in for this network; a plan that is captured into a graph needs the transport nccl or peer+nccl",
      rate(by_nccl), rate(by_mpi), team.communicator().name()));
}

// A plan's graph shows the watchdog where it waits in NCCL through flags in the host's memory.
void try_flags(Team& team, Backend& backend) {
  team.together([&] {
    try {
      const Memory flag = allocate_shared_on_host(kFlagBytes).memory;
      const std::unique_ptr<ProbeQueue> queue = backend.make_probe_queue(0, {flag.get(), kFlagBytes});
      queue->signal(std::array{FlagOperation{FlagOperation::Action::write, 0, 1}});
      team.watchdog().wait_until(queue->mark(), "for its GPU to write a flag");
      if (!FlagOperation{FlagOperation::Action::wait, 0}.try_on(flag.get()))
        throw DeviceError("the GPU's writes into the host's memory do not arrive");
    } catch (const DeviceError& error) {
      throw Unsupported(error.what());
    }
  });
}

void try_nccl(Team& team, Backend& backend, bool compares, Machine& machine) {
  try {
    if (!machine.why_no_nccl.empty()) throw Unsupported(machine.why_no_nccl);
    try_flags(team, backend);
    backend.open_nccl();
    for (int shift : shifts_for(machine)) Shift(team, backend, shift, kTriedBytes).by_nccl();
    if (compares) compare_links(team, backend, machine);
  } catch (const Unsupported& error) {
    backend.drop_nccl();
    machine.why_no_nccl = error.what();
    team.log_once(fmt::format(R"({} carries the messages, since NCCL cannot: {}. Mend that, or give the machine )"
                              R"({{"nccl": false}})",
                              team.communicator().name(), error.what()));
  }
}

void try_gpu_aware_mpi(Team& team, Backend& backend, Machine& machine) {
  try {
    for (int shift : shifts_for(machine)) Shift(team, backend, shift, kTriedBytes).by_mpi(false);
  } catch (const Unsupported& error) {
    machine.gpu_aware_mpi = false;
    team.log_once(fmt::format(
        "MPI's messages go through the host, since between GPUs {}; check how MPI was built for CUDA", error.what()));
  }
}

}  // namespace

void probe_links(Team& team, Backend& backend, Transport link, LinkQuestions& questions, Machine& machine) {
  if (link != Transport::mpi && std::exchange(questions.nccl_works, false))
    try_nccl(team, backend, questions.mpi_is_faster, machine);
  // An MPI that only claims to take GPU memory may crash on it, so it gets none unless a plan would give it some.
  const bool takes_mpi = (link == Transport::automatic ? best_link(machine) : link) == Transport::mpi;
  if (takes_mpi && std::exchange(questions.mpi_takes_gpu_pointers, false) && machine.gpu_aware_mpi)
    try_gpu_aware_mpi(team, backend, machine);
}

}  // namespace wefft
