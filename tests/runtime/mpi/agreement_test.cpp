// Whatever goes wrong on one rank while planning, all get the same outcome, and the context stays usable.
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <functional>
#include <optional>
#include <string>

#include "codegen/files.hpp"
#include "runtime/plan/state.hpp"
#include "tests/runtime/mpi/mpi_test.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {
namespace {

// Leaves the process this much more address space than it has, until it goes out of scope.
class AddressSpaceLimit {
 public:
  explicit AddressSpaceLimit(rlim_t spare_bytes) {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    getrlimit(RLIMIT_AS, &before_);
    const rlimit tight{pages * getpagesize() + spare_bytes, before_.rlim_max};
    setrlimit(RLIMIT_AS, &tight);
  }
  AddressSpaceLimit(const AddressSpaceLimit&) = delete;
  AddressSpaceLimit& operator=(const AddressSpaceLimit&) = delete;
  ~AddressSpaceLimit() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

class RanksDisagree : public MpiTest {
 protected:
  template <class Expected>
  static void expect_one_error(const Problem& problem, const PlanOptions& options, std::string_view phrase) {
    const testing::AssertionResult outcome =
        throws<Expected>([&] { return Plan(world(), problem, options); }, {phrase});
    EXPECT_TRUE(outcome);
    expect_same_on_all_ranks(outcome.message());
    expect_right(world(), pencils());
  }
};
WEFFT_TEST_ON(kEachDevice, RanksDisagree);

TEST_P(RanksDisagree, OnTheProblem) {
  const std::function<void(Problem&)> changes[] = {
      [](Problem& problem) { problem.shape.back() = 7; },
      [](Problem& problem) { problem.norm = Norm::ortho; },
      [](Problem& problem) { problem.in_place = true; },
      [](Problem& problem) { problem.whole_axis = 1; },
  };
  for (const auto& change : changes) {
    Problem problem = pencils();
    if (is_last_rank()) change(problem);
    expect_one_error<BadRequest>(problem, {}, "rank");
  }
}

TEST_P(RanksDisagree, OnTheOptions) {
  expect_one_error<BadRequest>(pencils(), {.engine = is_last_rank() ? Engine::cufft : Engine::automatic}, "rank");
  expect_one_error<BadRequest>(pencils(), {.transport = is_last_rank() ? Transport::mpi : Transport::peer}, "rank");
  expect_one_error<BadRequest>(
      pencils(), {.transport = Transport::mpi, .choices = is_last_rank() ? R"({"chunks": 2})" : ""}, "chunks");
}

TEST_P(RanksDisagree, OnTheWorkspace) {
  const std::size_t bytes = Plan::workspace_bytes_for(world(), pencils());
  const Workspace usual(world(), bytes);
  Array<std::byte> memory(detail::Blocks(world(), {bytes}));
  const std::optional<Workspace> others[] = {Workspace(world(), bytes), Workspace(world(), {memory.data()}, bytes),
                                             std::nullopt};
  for (const std::optional<Workspace>& other : others) {
    expect_one_error<BadRequest>(pencils(), {.workspace = is_last_rank() ? other : usual}, "workspace");
  }
}

TEST_P(RanksDisagree, OnTheContextsOptions) {
  for (const ContextOptions& other : {ContextOptions{.machine = R"({"ranks_per_node": 1})"}, {.check_calls = true}}) {
    const testing::AssertionResult outcome = throws<BadRequest>(
        [&] { Context::mpi(MPI_COMM_WORLD, GetParam().device, is_last_rank() ? other : ContextOptions{}); },
        {"the ranks disagree", "same options"});
    EXPECT_TRUE(outcome);
    expect_same_on_all_ranks(outcome.message());
  }
}

TEST_P(RanksDisagree, OnTheCallInTheCheckingMode) {
  const Context context = Context::mpi(MPI_COMM_WORLD, GetParam().device, {.check_calls = true});
  Plan usual(context, pencils());
  Plan twin(context, pencils());
  Trial forward(context, usual, pencils(), Direction::forward);
  Trial backward(context, usual, pencils(), Direction::backward);
  const auto expect_caught = [&](const std::function<void()>& odd_call, std::string_view phrase) {
    const testing::AssertionResult outcome =
        throws<BadRequest>([&] { is_last_rank() ? odd_call() : forward.run(usual); },
                           {"rank " + std::to_string(ranks() - 1), "runs plan 1", "forward", phrase});
    EXPECT_TRUE(outcome);
    expect_same_on_all_ranks(outcome.message());
    expect_right(context, usual, pencils());
  };
  expect_caught([&] { forward.run(twin); }, "runs plan 2");
  expect_caught([&] { backward.run(usual); }, "backward");
  expect_caught([&] { Plan(context, pencils()); }, "makes a plan");
  expect_right(context, twin, pencils());
}

TEST_P(RanksDisagree, OnWhetherTheRequestIsValid) {
  expect_one_error<BadRequest>(is_last_rank() ? Problem{.shape = {5, -7, 6}} : pencils(), {}, "");
  expect_one_error<BadRequest>(pencils(), {.choices = is_last_rank() ? "not JSON" : ""}, "");
}

TEST_P(RanksDisagree, OnWhatIsCached) {
  const Problem problem{.shape = {6, 4}, .precision = f32};
  const ScratchFolder empty(std::filesystem::temp_directory_path());
  const std::string warm_choices = Plan(world(), problem).choices();
  std::optional<ScopedVariable> cold_cache;
  if (rank() != 1) cold_cache.emplace("WEFFT_CACHE_DIR", empty.path());

  Plan plan(world(), problem);
  EXPECT_EQ(plan.choices(), warm_choices);
  expect_same_on_all_ranks(plan.choices());
  expect_right(world(), plan, problem);
}

TEST_P(RanksDisagree, OnWhetherThereIsMemory) {
  if (WEFFT_SANITIZE) GTEST_SKIP() << "the address sanitizer ends a process that runs out of memory";
  if (GetParam().device == Device::gpu) {
    // Ranks may share the card, so none can be starved alone.
    expect_one_error<DeviceError>({.shape = {64, 64}, .batch = 1 << 30}, {}, "bytes");
    return;
  }
  const Problem problem{.shape = {12, 12}, .batch = 1 << 19};
  EXPECT_GT(Plan(world(), problem).workspace().bytes(), 128U << 20);
  std::optional<AddressSpaceLimit> limit;
  if (is_last_rank()) limit.emplace(96 << 20);
  expect_one_error<DeviceError>(problem, {}, "bytes");
}

TEST_P(RanksDisagree, ABadArgumentOnOneRankFailsTheContext) {
  const Context context = Context::mpi(MPI_COMM_WORLD, GetParam().device, {.log = [](const std::string&) {}});
  Plan plan(context, pencils());
  Trial trial(context, plan, pencils(), Direction::forward);
  MPI_Barrier(MPI_COMM_WORLD);
  if (is_last_rank()) {
    EXPECT_TRUE(throws<BadRequest>([&] { plan.forward(nullptr, nullptr); }, {"null"}));
  }
  // The last rank's call would otherwise be taken for the others' first.
  const auto run_and_wait = [&] {
    trial.run(plan);
    context.synchronize();
  };
  EXPECT_TRUE(throws<LinkError>(run_and_wait, {"could not make its call", "null"}));
}

TEST_P(RanksDisagree, ABadArgumentInTheCheckingModeIsEveryRanksError) {
  const Context context = Context::mpi(MPI_COMM_WORLD, GetParam().device, {.check_calls = true});
  Plan plan(context, pencils());
  Trial trial(context, plan, pencils(), Direction::forward);
  EXPECT_TRUE(throws<BadRequest>([&] { is_last_rank() ? plan.forward(nullptr, nullptr) : trial.run(plan); }, {"null"}));
  trial.run(plan);
  trial.expect_right();
}

TEST_P(RanksDisagree, ATuningThatFitsTheWorkspaceOfOneRankOnlyIsLeftOut) {
  const ScratchFolder folder(std::filesystem::temp_directory_path());
  const ScopedVariable variable("WEFFT_TUNING_DIR", folder.path());
  const Context context = Context::mpi(MPI_COMM_WORLD, GetParam().device);
  const Problem problem{.shape = {12, 12, 4}, .decomposition = slab};
  const detail::ContextState& state = *detail::Access::state(context);
  const Blueprint larger = make_blueprint(problem, state.machine, {.transport = Transport::mpi});
  if (rank() == 0)
    TuningFolder().save({{tuning_key(problem, state.machine, state.backend->name()), {}, larger.choices, 1, 2}});
  const std::size_t least = Plan::workspace_bytes_for(context, problem, {.transport = Transport::peer});
  EXPECT_GT(larger.schedules[0].workspace_bytes, static_cast<Index>(least));
  Plan plan(context, problem, {.workspace = Workspace(context, rank() == 0 ? 4 * least : least)});
  expect_right(context, plan, problem);
}

TEST(WaitingForAPeer, KeepsTheCallersMessagesMoving) {
  const Context context = Context::mpi(MPI_COMM_WORLD, Device::cpu, {.timeout = std::chrono::seconds(60)});
  Plan plan(context, small_slabs(), {.transport = Transport::peer});
  Trial trial(context, plan, small_slabs(), Direction::forward);
  std::vector<char> message(8 << 20);
  MPI_Request sending = MPI_REQUEST_NULL;
  if (context.first_rank() == 0) MPI_Isend(message.data(), count(message), MPI_CHAR, 1, 0, MPI_COMM_WORLD, &sending);
  if (context.first_rank() == 1)
    MPI_Recv(message.data(), count(message), MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  trial.run(plan);
  MPI_Wait(&sending, MPI_STATUS_IGNORE);
  trial.expect_right();
}

}  // namespace
}  // namespace wefft::test
