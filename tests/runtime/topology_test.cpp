// What a context finds out about its machine, with back ends and libraries that have the faults of real clusters.
#include "runtime/transport/topology.hpp"

#include <set>

#include "planner/planner.hpp"
#include "runtime/mpi/gpu_support.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/team/launcher.hpp"
#include "runtime/transport/peer_probe.hpp"
#include "runtime/transport/peer_speed.hpp"
#include "tests/runtime/common.hpp"
#include "tests/support/forwarding_backend.hpp"
#include "tests/support/process.hpp"
#include "tests/support/random.hpp"

namespace wefft::test {
namespace {

// Four cards in one process. The first two hang on one socket, and the others on another.
class TwoSockets : public ForwardingBackend {
 public:
  using ForwardingBackend::ForwardingBackend;

  bool drops_stores = false;
  static constexpr double kPcieRate = 50e9;
  /// Over that rate.
  double host_rate = 1;
  double near_rate = 6;
  double far_rate = 6;
  std::set<std::pair<int, int>> closed;

  Memory allocate(int local, std::size_t bytes) override {
    Memory memory = ForwardingBackend::allocate(local, bytes);
    owners_.push_back({memory.get(), memory.get() + bytes, local});
    return memory;
  }
  void close_peer(int local, int other) override { closed.insert({local, other}); }
  std::unique_ptr<ProbeQueue> make_probe_queue(int local, std::span<std::byte> /*flags*/) override {
    return std::make_unique<Queue>(*this, local);
  }

 private:
  struct Allocation {
    std::byte* first;
    std::byte* end;
    int local;
  };

  struct Queue : CpuProbeQueue {
    Queue(const TwoSockets& host, int rank) : CpuProbeQueue({}), backend(host), local(rank) {}

    void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
      if (!backend.drops_stores || backend.owner_of(to) / 2 == local / 2) CpuProbeQueue::copy(to, from, bytes);
    }
    double seconds_to_copy(std::byte* to, const std::byte* /*from*/, std::size_t bytes) override {
      const int owner = backend.owner_of(to);
      return static_cast<double>(bytes) / kPcieRate /
             (owner < 0                ? backend.host_rate
              : owner / 2 == local / 2 ? backend.near_rate
                                       : backend.far_rate);
    }

    const TwoSockets& backend;
    int local;
  };

  int owner_of(const std::byte* address) const {
    for (const Allocation& allocation : owners_) {
      if (address >= allocation.first && address < allocation.end) return allocation.local;
    }
    return -1;
  }

  std::vector<Allocation> owners_;
};

class LocalPeers : public testing::Test {
 protected:
  void SetUp() override {
    skip_without(Device::cpu);
    if (!IsSkipped()) backend_.emplace(team_);
  }

  Machine find(const char* file = "") {
    return find_local_machine(team_, *backend_, {0, 1, 2, 3}, parse_machine(file));
  }

  static bool loads_from_peers(const Machine& machine) {
    const Blueprint plan = make_blueprint({.shape = {8, 8, 8}, .kind = r2c, .decomposition = pencil}, machine);
    return std::ranges::any_of(
        plan.schedules, [](const Schedule& schedule) { return std::ranges::any_of(schedule.nodes, &Node::pulls); });
  }

  std::vector<std::string> log_;
  Team team_{nullptr, {.log = [this](const std::string& line) { log_.push_back(line); }}};
  std::optional<TwoSockets> backend_;
};

TEST_F(LocalPeers, OnNvlinkAreOneGroupThatLoads) {
  const Machine machine = find();
  EXPECT_EQ(machine.peers.first_outsider(4), 4);
  EXPECT_TRUE(loads_from_peers(machine));
  EXPECT_TRUE(log_.empty());
}

TEST_F(LocalPeers, OnNvlinkStaySoBesideAFasterLinkToTheHost) {
  backend_->host_rate = 7;
  backend_->near_rate = backend_->far_rate = 2.4;
  const Machine machine = find();
  EXPECT_EQ(machine.peers.first_outsider(4), 4);
  EXPECT_TRUE(machine.peer_loads);
}

TEST_F(LocalPeers, WhoseStoresAreDroppedSendMessages) {
  backend_->drops_stores = true;
  const Machine machine = find();
  EXPECT_EQ(machine.peers.members(3, 4), (std::vector{2, 3}));
  EXPECT_EQ(make_blueprint(small_slabs(), machine).choices.transport, Transport::peer_and_copy);
  EXPECT_EQ(backend_->closed.size(), 8U) << "the driver's copies would take the same path";
  ASSERT_EQ(log_.size(), 1U);
  EXPECT_NE(log_[0].find("on rank 0, peer access to rank 2 gives wrong data; turn off the IOMMU"), std::string::npos);
  EXPECT_TRUE(throws<Unsupported>([&] { find(R"({"ranks_per_peer_group": 4})"); }, {"wrong data"}));

  log_.clear();
  find(R"({"ranks_per_peer_group": 2})");
  EXPECT_TRUE(log_.empty());
}

TEST_F(LocalPeers, OnPcieStoreButNeverLoad) {
  backend_->far_rate = 0.9;
  const Machine machine = find();
  EXPECT_EQ(machine.peers.first_outsider(4), 4);
  EXPECT_EQ(machine.gpu.peer_bytes_per_s, machine.gpu.host_bytes_per_s);
  EXPECT_FALSE(loads_from_peers(machine));
  EXPECT_EQ(parse_machine(to_json(machine)).peer_loads, false);
  EXPECT_TRUE(loads_from_peers(find(R"({"peer_loads": true})")));
}

TEST_F(LocalPeers, SlowerThanTheHostAreKeptOnlyIfAskedFor) {
  backend_->far_rate = 0.1;
  const Machine machine = find();
  EXPECT_EQ(machine.peers.members(0, 4), (std::vector{0, 1}));
  EXPECT_TRUE(machine.peer_loads);
  EXPECT_TRUE(backend_->closed.empty());
  EXPECT_EQ(log_.size(), 1U);
  EXPECT_EQ(find(R"({"ranks_per_peer_group": 4})").peers.first_outsider(4), 4);
}

// Each timing jitters, and one in four meets other work that slows it up to ten times.
TEST(PeerSpeeds, DoNotFlipWithNoise) {
  const std::pair<double, PeerSpeed> links[] = {{0.25, PeerSpeed::too_slow},
                                                {0.7, PeerSpeed::pcie},
                                                {1.1, PeerSpeed::pcie},
                                                {2.2, PeerSpeed::nvlink},
                                                {7, PeerSpeed::nvlink}};
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const auto noisy = [&](double rate) {
      return [&random, rate] { return random.between(100, random.one_in(4) ? 1000 : 110) / rate; };
    };
    for (const auto& [rate, speed] : links) EXPECT_EQ(classify_peer_link(noisy(rate), noisy(1)), speed) << seed;
  }
}

class GpuPeerProbe : public testing::Test {
 protected:
  void SetUp() override { skip_without(Device::gpu); }
};

// Ranks of one card pass for ranks of three, and its memory is faster than any link.
TEST_F(GpuPeerProbe, StoresLoadsAndTimesWithItsKernel) {
  const Context context = Context::local({0, 0, 0});
  detail::ContextState& state = *detail::Access::state(context);
  const PeerFindings found = probe_peers(state.team, *state.backend, {.ranks = 3, .devices = Groups::of_size(1)});
  EXPECT_EQ(found.obstacle, "");
  EXPECT_EQ(found.peers.first_outsider(3), 3);
  EXPECT_FALSE(found.are_on_pcie);
}

TEST(Launchers, EachGiveTheRankOnTheNode) {
  const ScopedVariable outer("SLURM_LOCALID", "1");
  EXPECT_EQ(rank_on_node(), 1);
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                           "PALS_LOCAL_RANKID", "PMI_LOCAL_RANK", "FLUX_TASK_LOCAL_ID", "LOCAL_RANK"}) {
    const ScopedVariable inner(name, "3");
    EXPECT_EQ(rank_on_node(), 3) << name;
  }
  const ScopedVariable mpirun("OMPI_COMM_WORLD_LOCAL_RANK", "2");
  const ScopedVariable inherited("LOCAL_RANK", "0");
  EXPECT_EQ(rank_on_node(), 2);
  const ScopedVariable torchrun("TORCHELASTIC_RUN_ID", "none");
  EXPECT_EQ(rank_on_node(), 0);
}

TEST(IdleCards, AreNotedOnlyBesideASharedOne) {
  const Groups hosts = Groups::of_size(4);
  const Machine crowded{.ranks = 8, .gpus = Groups::of_size(4)};
  EXPECT_EQ(note_on_idle_gpus(crowded, hosts, 5, 4),
            "ranks 4 and 5 share a GPU, though their node has 4 and the ranks use 1; call select_gpu before making the "
            "context");
  EXPECT_EQ(note_on_idle_gpus(crowded, hosts, 5, 1), "");
  EXPECT_EQ(note_on_idle_gpus({.ranks = 8, .gpus = Groups::of_size(2)}, hosts, 5, 2), "");
  EXPECT_EQ(note_on_idle_gpus({.ranks = 8}, hosts, 5, 8), "");
}

// Stands for the functions that an MPI has.
struct StubMpi {
  int (*by_kind)(int, int*) = nullptr;
  int (*of_cuda)() = nullptr;

  bool takes_gpu_pointers() const {
    return detail::mpi_takes_gpu_pointers([this](std::string_view name) {
      return name == "MPIX_GPU_query_support" ? reinterpret_cast<void*>(by_kind) : reinterpret_cast<void*>(of_cuda);
    });
  }
};

TEST(MpiQueries, AvoidTheOneThatAbortsInMpich) {
  const auto aborts = [] {
    ADD_FAILURE() << "MPICH 3.4 would abort";
    return 0;
  };
  const auto has_cuda = [](int kind, int* answer) {
    *answer = kind == 0 ? 1 : 0;
    return 0;
  };
  EXPECT_TRUE((StubMpi{has_cuda, aborts}.takes_gpu_pointers()));
  EXPECT_FALSE((StubMpi{[](int, int* answer) { return *answer = 0; }, aborts}.takes_gpu_pointers()));
  EXPECT_TRUE((StubMpi{nullptr, [] { return 1; }}.takes_gpu_pointers()));
  EXPECT_FALSE(StubMpi{}.takes_gpu_pointers());
  for (const char* name : {"MPICH_GPU_SUPPORT_ENABLED", "MV2_USE_CUDA"}) {
    const ScopedVariable on(name, "1");
    EXPECT_TRUE((StubMpi{nullptr, aborts}.takes_gpu_pointers()));
    const ScopedVariable off(name, "0");
    EXPECT_FALSE((StubMpi{has_cuda, aborts}.takes_gpu_pointers()));
  }
}

}  // namespace
}  // namespace wefft::test
