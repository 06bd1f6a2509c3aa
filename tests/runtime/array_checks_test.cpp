// Which memory a call may use, with made-up GPUs and addresses. Nothing runs.
#include "runtime/plan/array_checks.hpp"

#include <array>
#include <map>

#include "runtime/plan/call_checks.hpp"
#include "runtime/plan/ports.hpp"
#include "tests/runtime/common.hpp"

namespace wefft::test {
namespace {

class MadeUpMemory : public MemoryMap {
 public:
  static constexpr Permission kOnlyFirstGpu[] = {Permission::write, Permission::none};
  static constexpr Permission kOnlySecondGpu[] = {Permission::none, Permission::write};
  static constexpr Permission kBothGpus[] = {Permission::write, Permission::write};

  /// As by `cudaMalloc` with peer access, or from a pool.
  void allocate(Address start, Index bytes, int owner = 0, std::span<const Permission> by_gpu = kBothGpus) {
    map(start, bytes, owner, by_gpu);
    entries_[start].mapping.limit = start + bytes;
  }
  void map(Address start, Index bytes, int owner = 0, std::span<const Permission> by_gpu = kBothGpus) {
    entries_[start] = {{.stamp = ++stamps_, .end = start + bytes, .owner = owner}, {by_gpu.begin(), by_gpu.end()}};
  }
  void free(Address start) { entries_.erase(start); }

  std::optional<Mapping> mapping_at(Address address, int gpu, Stream /*stream*/) const override {
    ++slow_queries;
    const Entry* entry = entry_at(address);
    if (entry == nullptr) return {};
    Mapping mapping = entry->mapping;
    mapping.permission = entry->by_gpu[gpu];
    return mapping;
  }
  std::uint64_t stamp_at(Address address) const override {
    return entry_at(address) != nullptr ? entry_at(address)->mapping.stamp : 0;
  }
  bool reaches_pageable(int /*gpu*/) const override { return has_coherent_host; }

  bool has_coherent_host = false;
  mutable int slow_queries = 0;

 private:
  struct Entry {
    Mapping mapping;
    std::vector<Permission> by_gpu;
  };

  const Entry* entry_at(Address address) const {
    auto after = entries_.upper_bound(address);
    return after != entries_.begin() && address < (--after)->second.mapping.end ? &after->second : nullptr;
  }

  std::map<Address, Entry> entries_;
  std::uint64_t stamps_ = 0;
};

class CallersMemory : public testing::Test {
 protected:
  // Far below anything that the process has mapped.
  static constexpr Address kA = 0x1000;
  static constexpr Address kB = 0x2000;
  static constexpr Address kC = 0x3000;
  static constexpr Address kD = 0x4000;
  static constexpr Address kWork = 0x8000;
  static constexpr Index kBytes = 0x1000;

  struct Pointers {
    Address source;
    Address target;
    std::vector<Address> ports = {};
    Address workspace = 0;
  };

  // Each rank's block has `kBytes`.
  static Problem square(int ranks = 1) { return {.shape = {16 * ranks, 16}, .decomposition = slab}; }

  void plan(const Problem& problem, const std::vector<int>& gpus = {0}, const Choices& choices = {},
            Index workspace_bytes = 0) {
    const Blueprint blueprint = make_blueprint(problem, {count(gpus), Ranks::local}, choices);
    std::vector<Program> programs;
    for (int rank = 0; rank < count(gpus); ++rank)
      programs.push_back(make_program(blueprint, Direction::forward, rank));
    checks_.emplace(blueprint, Direction::forward, programs, gpus, WorkArea{"workspace", workspace_bytes, true},
                    memory_);
  }

  void call(const std::vector<Pointers>& ranks) {
    const auto pointer = [](Address address) { return reinterpret_cast<std::byte*>(address); };
    std::vector<Arguments> arguments;
    std::vector<Memory> workspaces;
    for (const Pointers& own : ranks) {
      arguments.push_back({pointer(own.source), pointer(own.target)});
      for (Address port : own.ports) arguments.back().ports.push_back(pointer(port));
      workspaces.emplace_back(Memory(), pointer(own.workspace));
    }
    checks_.value().check(arguments, workspaces);
  }

  testing::AssertionResult refuses(const std::vector<Pointers>& ranks,
                                   std::initializer_list<std::string_view> phrases) {
    return throws<BadRequest>([&] { call(ranks); }, phrases);
  }

  MadeUpMemory memory_;

 private:
  std::optional<ArrayChecks> checks_;
};

TEST_F(CallersMemory, MustBeKnownToTheDriverAndLongEnough) {
  plan(square());
  memory_.allocate(kA, kBytes);
  memory_.allocate(kB, kBytes);
  memory_.allocate(kC, kBytes);
  EXPECT_NO_THROW(call({{kA, kC}}));
  EXPECT_TRUE(refuses({{kD, kA}}, {"the source is at 0x4000", "no memory"}));
  EXPECT_TRUE(refuses({{kA, kD}}, {"the target", "freed"}));
  EXPECT_TRUE(refuses({{kA, kC + 16}}, {"the target needs 4096 bytes"}));
  EXPECT_TRUE(refuses({{kA + 16, kC}}, {"the source needs 4096 bytes"})) << "another allocation follows it";
}

TEST_F(CallersMemory, IsLookedUpAgainOnlyOnceItsAddressIsReused) {
  plan(square());
  memory_.allocate(kA, kBytes);
  memory_.allocate(kB, kBytes);
  for (int round = 0; round < 3; ++round) {
    call({{kA, kB}});
    call({{kB, kA}});
  }
  EXPECT_EQ(memory_.slow_queries, 4);
  memory_.allocate(kC, 2 * kBytes);
  for (Address target = kC; target < kC + kBytes; target += 64) call({{kA, target}});
  call({{kA, kB}});
  call({{kB, kA}});

  memory_.free(kB);
  EXPECT_TRUE(refuses({{kA, kB}}, {"freed"}));
  memory_.allocate(kB, kBytes / 2);
  EXPECT_TRUE(refuses({{kB, kA}}, {"ends sooner"}));
  memory_.allocate(kB, kBytes);
  EXPECT_NO_THROW(call({{kA, kB}}));
}

TEST_F(CallersMemory, MaySpanVirtualMappingsThatAllHaveAccess) {
  constexpr Index kPage = kBytes / 4;
  plan(square());
  memory_.allocate(kA, kBytes);
  for (int page = 0; page < 4; ++page) memory_.map(kB + page * kPage, kPage);
  EXPECT_NO_THROW(call({{kA, kB}}));

  memory_.map(kB + kPage, kPage, 0, std::array{Permission::read});
  EXPECT_NO_THROW(call({{kB, kA}}));
  EXPECT_TRUE(refuses({{kA, kB}}, {"0x2400", "may only read"}));
  memory_.map(kB + kPage, kPage, 0, std::array{Permission::none});
  EXPECT_TRUE(refuses({{kB, kA}}, {"no access", "cuMemSetAccess"}));
  memory_.free(kB + kPage);
  EXPECT_TRUE(refuses({{kB, kA}}, {"ends sooner"}));
}

TEST_F(CallersMemory, MayBePageableWhereKernelsReachThat) {
  plan(square());
  memory_.allocate(kA, kBytes);
  const std::vector<std::byte> pageable(kBytes);
  EXPECT_TRUE(refuses({{kA, address_of(pageable.data())}}, {"pageable", "HostPlan"}));
  memory_.has_coherent_host = true;
  EXPECT_NO_THROW(call({{kA, address_of(pageable.data())}}));
  EXPECT_TRUE(refuses({{kA, kB}}, {"freed"}));
}

TEST_F(CallersMemory, NeedsAccessForThePeersThatReachIntoIt) {
  const std::vector<Pointers> ranks{{kA, kB, {}, kWork}, {kC, kD, {}, kWork + 2 * kBytes}};
  for (Address first : {kA, kB}) {
    memory_.allocate(first, kBytes, 0, MadeUpMemory::kOnlyFirstGpu);
    memory_.allocate(first + 2 * kBytes, kBytes, 1, MadeUpMemory::kOnlySecondGpu);
  }
  memory_.allocate(kWork, 2 * kBytes, 0, MadeUpMemory::kOnlyFirstGpu);
  memory_.allocate(kWork + 2 * kBytes, 2 * kBytes, 1, MadeUpMemory::kOnlySecondGpu);

  plan(square(2), {0, 1}, {.transport = Transport::copy}, 2 * kBytes);
  EXPECT_NO_THROW(call(ranks));
  EXPECT_TRUE(refuses({ranks[1], ranks[0]}, {"the source of rank 0 is in memory of GPU 1, to which GPU 0 has no"}));

  plan(square(2), {0, 1}, {.transport = Transport::peer}, 2 * kBytes);
  EXPECT_TRUE(refuses(ranks, {"the target of rank 0", "GPU 1 has no access", "copy transport"}));
  memory_.allocate(kB, kBytes, 0);
  memory_.allocate(kD, kBytes, 1);
  EXPECT_NO_THROW(call(ranks)) << "only the targets are stored into";
}

TEST_F(CallersMemory, IncludesPortsAndBorrowedWorkspaces) {
  Problem problem = square(2);
  problem.kind = Kind::none;
  problem.numbers = Numbers::complex;
  problem.pipeline = {Operator{.ports = {{"f", Role::field}, {"s", Role::sum}}}};
  plan(problem, {0, 0}, {}, 256);
  memory_.allocate(kA, 6 * kBytes);
  memory_.allocate(kWork, 512);
  const Address field = kD + kBytes;
  const Address sum = field + kBytes;
  const Pointers first{kA, kB, {field, sum}, kWork};
  const auto second = [&](Address own_field, Address own_sum, Address workspace = kWork + 256) {
    return std::vector<Pointers>{first, {kC, kD, {own_field, own_sum}, workspace}};
  };
  EXPECT_NO_THROW(call(second(field, sum + 8))) << "ranks may share what they only read";
  EXPECT_TRUE(refuses(second(field, sum), {"the port 's' of rank 1 overlaps the port 's' of rank 0"}));
  EXPECT_TRUE(refuses(second(kB, sum + 8), {"the port 'f' of rank 1 overlaps the target of rank 0"}));
  EXPECT_TRUE(refuses(second(field, kWork + 248), {"overlaps the workspace of rank 0"}));
  EXPECT_TRUE(refuses(second(kWork + kBytes, sum + 8), {"the port 'f' of rank 1", "no memory"}));
  memory_.free(kWork);
  EXPECT_TRUE(refuses(second(field, sum + 8), {"the workspace of rank 0", "freed"}));
}

TEST_F(CallersMemory, OfAParameterIsOnTheHost) {
  const Blueprint blueprint = make_blueprint({.shape = {4, 4}, .pipeline = {Operator{.ports = {{"p"}}}}}, {});
  const std::vector programs{make_program(blueprint, Direction::forward, 0)};
  const auto give = [&](const void* value) {
    Arguments arguments{.ports = {value}};
    PortValues(blueprint.schedule(Direction::forward), programs).complete(0, arguments);
  };
  const double value = 1;
  EXPECT_NO_THROW(give(&value));
  EXPECT_TRUE(throws<BadRequest>([&] { give(reinterpret_cast<const void*>(kA)); }, {"'p'", "a value on the host"}));
}

TEST_F(CallersMemory, OfAHaloHasTheGhostsThatTakePart) {
  // Two blocks of 4 by 4 points with one ghost layer, side by side in rows of 12 doubles.
  const Storage windows{.blocks = {{{{0, 0}, {4, 4}}, {12, 1}}, {{{0, 4}, {4, 4}}, {12, 1}}}, .ghosts = {1}};
  const auto apart = [](Index columns) {
    return std::vector<Pointers>{{kA, kA}, {kA + 8 * columns, kA + 8 * columns}};
  };
  Problem problem{.shape = {4, 8}, .kind = Kind::none, .input = windows, .element_bytes = 8, .halo = Halo{}};
  memory_.allocate(kA, kBytes);
  plan(problem, {0, 0});
  EXPECT_NO_THROW(call(apart(6)));
  EXPECT_TRUE(refuses(apart(5), {"the array of rank 1 overlaps the array of rank 0"}));
  EXPECT_TRUE(refuses(apart(7), {"overlaps"}));

  problem.halo = Halo{.widths = {1, 0}};
  plan(problem, {0, 0});
  EXPECT_NO_THROW(call(apart(4)));
  EXPECT_TRUE(refuses(apart(3), {"overlaps"}));
}

TEST_F(CallersMemory, ForNcclIsOneMapping) {
  const auto check = [&](Transport transport) {
    const Blueprint blueprint = make_blueprint(square(2), {2, Ranks::gpu_processes}, {.transport = transport});
    check_workspace_for_nccl(blueprint, memory_, 0, reinterpret_cast<void*>(kWork));
  };
  memory_.map(kWork, 4 * kBytes);
  EXPECT_NO_THROW(check(Transport::nccl));
  memory_.map(kWork, 256);
  memory_.map(kWork + 256, 4 * kBytes);
  EXPECT_NO_THROW(check(Transport::mpi));
  EXPECT_TRUE(throws<BadRequest>([&] { check(Transport::nccl); }, {"spans 2 virtual mappings", "cudaMalloc"}));
}

}  // namespace
}  // namespace wefft::test
