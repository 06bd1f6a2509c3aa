// Links between processes that are reported and do not work, or work slowly.
#include <thread>

#include "planner/problem/links.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/transport/topology.hpp"
#include "tests/runtime/mpi/mpi_test.hpp"
#include "tests/support/forwarding_backend.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {
namespace {

// Passes for a GPU with a link that NCCL serves, and has its faults on the last rank.
class FaultyGpu : public ForwardingBackend {
 public:
  enum class Fault { none, cannot_map, drops_stores, drops_signals, nccl_fails, nccl_corrupts };

  FaultyGpu(Team& team, Fault fault, double nccl_seconds)
      : ForwardingBackend(team),
        team_(team),
        fault_(team.rank() == team.size() - 1 ? fault : Fault::none),
        nccl_seconds_(nccl_seconds) {}

  NcclReadiness nccl_readiness() const override { return {{}, std::to_string(team_.rank())}; }

  Memory map_shared(const std::string& handle) override {
    if (fault_ == Fault::cannot_map) throw DeviceError("invalid device context");
    return mapped_.emplace_back(ForwardingBackend::map_shared(handle));
  }

  std::unique_ptr<ProbeQueue> make_probe_queue(int /*local*/, std::span<std::byte> flags) override {
    return std::make_unique<Queue>(*this, flags);
  }

  // A rank that fails leaves the others waiting.
  void open_nccl() override {
    const std::string error = team_.attempt(std::chrono::seconds(60), [fault = fault_] {
      if (fault == Fault::nccl_fails) throw DeviceError("no such network");
    });
    if (!error.empty()) throw Unsupported(error);
  }

  double time_nccl(const detail::Transfer& send, const detail::Transfer& receive, const Memory& /*memory*/) override {
    const auto bytes = static_cast<int>(send.bytes);
    MPI_Sendrecv(send.data, bytes, MPI_BYTE, send.peer, 0, receive.data, bytes, MPI_BYTE, receive.peer, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (fault_ == Fault::nccl_corrupts) receive.data[bytes - 1] ^= std::byte{1};
    return nccl_seconds_;
  }

 private:
  struct Queue : CpuProbeQueue {
    Queue(const FaultyGpu& owner, std::span<std::byte> flags) : CpuProbeQueue(flags), gpu(owner) {}

    void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
      // The probe's memory is small, and what a rank stores lies near its start.
      const auto is_in = [&](const Memory& peers) { return to > peers.get() && to <= peers.get() + (4096 * 8); };
      if (gpu.fault_ != Fault::drops_stores || std::ranges::none_of(gpu.mapped_, is_in))
        CpuProbeQueue::copy(to, from, bytes);
    }
    void signal(std::span<const FlagOperation> operations) override {
      for (const FlagOperation& operation : operations) {
        if (gpu.fault_ != Fault::drops_signals || operation.action == FlagOperation::Action::wait)
          CpuProbeQueue::signal({&operation, 1});
      }
    }

    const FaultyGpu& gpu;
  };

  Team& team_;
  Fault fault_;
  double nccl_seconds_;
  std::vector<Memory> mapped_;
};

class Probes : public MpiTest {
 protected:
  using Fault = FaultyGpu::Fault;

  ContextOptions logged(const char* machine = "") {
    return {.machine = machine, .log = [this](const std::string& line) { log_.push_back(line); }};
  }

  Machine find(Fault fault, const char* file = "", double nccl_seconds = 1e-6) {
    log_.clear();
    Team team(detail::MpiAdapter<MPI_Comm>::adapt(MPI_COMM_WORLD), logged());
    FaultyGpu backend(team, fault, nccl_seconds);
    Topology topology = find_topology(team, backend, true, false, parse_machine(file));
    topology.untried_links.mpi_is_faster = nccl_seconds != 1e-6;
    probe_links(team, backend, Transport::automatic, topology.untried_links, topology.machine);
    team.watchdog().leave([] {});
    expect_same_on_all_ranks(to_json(topology.machine));
    return topology.machine;
  }

  void expect_one_line(std::string_view phrase) {
    EXPECT_EQ(log_.size(), rank() == 0 ? 1U : 0U) << testing::PrintToString(log_);
    for (const std::string& line : log_) EXPECT_NE(line.find(phrase), std::string::npos) << line;
  }

  void expect_last_rank_apart(Fault fault, std::string_view phrase) {
    const Machine machine = find(fault);
    EXPECT_EQ(machine.peers.first_outsider(ranks()), ranks() - 1);
    EXPECT_FALSE(machine.gpu_aware_mpi);
    // A GPU that cannot signal loses NCCL too, whose waits the watchdog could not see.
    EXPECT_EQ(wefft::best_link(machine), fault == Fault::drops_signals ? Transport::mpi : Transport::nccl);
    if (fault == Fault::drops_signals && log_.size() == 2) log_.pop_back();
    expect_one_line(phrase);
  }

  std::vector<std::string> log_;
};
constexpr Backend kCpuOnly[] = {{Device::cpu}};
WEFFT_TEST_ON(kCpuOnly, Probes);

TEST_P(Probes, KeepWhatWorksInSilence) {
  const Machine machine = find(Fault::none);
  EXPECT_EQ(machine.peers.first_outsider(ranks()), ranks());
  EXPECT_EQ(wefft::best_link(machine), Transport::nccl);
  EXPECT_TRUE(log_.empty());
}

TEST_P(Probes, DropAPeerThatCannotMap) {
  const ScopedVariable aware("MPICH_GPU_SUPPORT_ENABLED", "1");
  expect_last_rank_apart(Fault::cannot_map, "--gpu-bind=none");
}

TEST_P(Probes, DropAPeerWhoseStoresAreLost) { expect_last_rank_apart(Fault::drops_stores, "gives wrong data"); }
TEST_P(Probes, DropAPeerWhoseSignalsAreLost) { expect_last_rank_apart(Fault::drops_signals, "does not arrive"); }

TEST_P(Probes, DropNcclWhereItFailsOnOneRank) {
  for (const auto& [fault, cause] :
       {std::pair{Fault::nccl_fails, "no such network"}, {Fault::nccl_corrupts, "wrong data"}}) {
    const Machine machine = find(fault, R"({"ranks_per_node": 1})");
    EXPECT_EQ(wefft::best_link(machine), Transport::mpi);
    expect_one_line(cause);
    EXPECT_TRUE(throws<Unsupported>([&] { links_of(machine, Transport::nccl); }, {cause}));
  }
}

// No real message takes a nanosecond or an hour, so the real times of MPI decide nothing here.
TEST_P(Probes, PreferMpiOnlyWhereNcclIsFarSlower) {
  EXPECT_EQ(wefft::best_link(find(Fault::none, R"({"ranks_per_node": 1})", 1e-9)), Transport::nccl);
  const Machine slow = find(Fault::none, R"({"ranks_per_node": 1})", 3600);
  EXPECT_EQ(wefft::best_link(slow), Transport::mpi);
  EXPECT_EQ(links_of(slow, Transport::nccl).link, Transport::nccl);
  expect_one_line("plug-in");
}

TEST_P(Probes, AContextIsRefusedOnAThreadThatMpiForbids) {
  std::thread([] {
    EXPECT_TRUE(throws<BadRequest>([] { Context::mpi(MPI_COMM_WORLD, Device::cpu); }, {"MPI_THREAD_MULTIPLE"}));
  }).join();
}

// One rank is done with the context long before another has made the calls that they share.
TEST_P(Probes, ARankThatLeavesAfterTheSameCallsFailsNobody) {
  const Context context = Context::mpi(MPI_COMM_WORLD, Device::cpu, logged());
  // Only neighbours trade, so with four ranks the first can finish before the last begins.
  Problem problem{.shape = {4 * ranks(), 4}, .decomposition = slab};
  problem.halo = Halo{.periodic = {false}};
  problem.input.ghosts = {1};
  Plan plan(context, problem, options(Transport::mpi));
  auto array = plan.make_input<Complex>();
  if (is_last_rank()) std::this_thread::sleep_for(std::chrono::milliseconds(700));
  plan.forward(array, array);
  context.close();
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_NO_THROW(context.check());
  EXPECT_TRUE(log_.empty());
  EXPECT_TRUE(throws<BadRequest>([&] { plan.forward(array, array); }, {"closed"}));
}

class NcclProbes : public Probes {};
WEFFT_TEST_ON(kGpuOnly, NcclProbes);

TEST_P(NcclProbes, AMissingNetworkLeavesTheMessagesToMpi) {
  if (!has_nccl()) GTEST_SKIP() << "this build has no NCCL";
  const ScopedVariable network("NCCL_NET", "missing");
  const Context context = Context::mpi(MPI_COMM_WORLD, Device::gpu, logged(R"({"ranks_per_node": 1})"));
  Plan plan(context, small_slabs());
  expect_transport(plan, Transport::mpi);
  expect_right(context, plan, small_slabs());
  expect_one_line("MPI carries the messages");
}

TEST_P(NcclProbes, BothLinksCanBeCompared) {
  if (!has_nccl()) GTEST_SKIP() << "this build has no NCCL";
  const Context context = Context::mpi(MPI_COMM_WORLD, Device::gpu, logged(R"({"ranks_per_node": 1})"));
  detail::ContextState& state = *detail::Access::state(context);
  LinkQuestions questions{.nccl_works = true, .mpi_is_faster = true};
  probe_links(state.team, *state.backend, Transport::automatic, questions, state.machine);
  EXPECT_EQ(state.machine.why_no_nccl, "");
  EXPECT_EQ(log_.size(), state.machine.prefers_mpi && rank() == 0 ? 1U : 0U);
  expect_right(context, small_slabs());
  expect_right(context, small_slabs(), options(Transport::nccl));
}

}  // namespace
}  // namespace wefft::test
