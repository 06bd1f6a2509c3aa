// Plans that work in parts to save memory, or to overlap a link.
#include <fmt/core.h>

#include <algorithm>

#include "planner/ir/brick_model.hpp"
#include "planner/problem/choices_json.hpp"
#include "runtime/measure/plan_arrays.hpp"
#include "runtime/plan/state.hpp"
#include "tests/runtime/common.hpp"
#include "tests/support/forwarding_backend.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

// The blocks of a kernel that leaves room then take several turns, even in a small array.
const Machine& with_small_gpu(const Context& context) {
  Machine& machine = detail::Access::state(context)->machine;
  machine.gpu.multiprocessors = 1;
  return machine;
}

template <Device kDevice>
class RandomRing : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { skip_without(kDevice); }

  static void expect_right_for_seed(bool shuffles = false) {
    Random random(GetParam());
    const int ranks = random.pick({2, 3, 4, 4, 6, 8});
    const Context context = local_context(kDevice, ranks, {.machine = random_topology(random, ranks)});
    const Machine& machine = with_small_gpu(context);
    const auto [problem, choices] = shuffles
                                        ? random_shuffled_plan(random, machine)
                                        : random_ring_plan(random, machine, kDevice == Device::gpu ? 60'000 : 6'000);
    SCOPED_TRACE(fmt::format("{}; {}; {}", describe(problem), context.machine(), to_json(choices)));
    EXPECT_NO_THROW(expect_right(context, problem, {.choices = to_json(choices)}));
  }
};
using RandomRingOnCpu = RandomRing<Device::cpu>;
using RandomRingOnGpu = RandomRing<Device::gpu>;

TEST_P(RandomRingOnCpu, IsRight) { expect_right_for_seed(); }
TEST_P(RandomRingOnGpu, IsRight) { expect_right_for_seed(); }
INSTANTIATE_TEST_SUITE_P(, RandomRingOnCpu, testing::Range(0, WEFFT_SANITIZE ? 3 : 24));
INSTANTIATE_TEST_SUITE_P(, RandomRingOnGpu, testing::Range(0, 100));

class RandomShuffleOnCpu : public RandomRing<Device::cpu> {};
class RandomShuffleOnGpu : public RandomRing<Device::gpu> {};
TEST_P(RandomShuffleOnCpu, IsRight) { expect_right_for_seed(true); }
TEST_P(RandomShuffleOnGpu, IsRight) { expect_right_for_seed(true); }
INSTANTIATE_TEST_SUITE_P(, RandomShuffleOnCpu, testing::Range(0, WEFFT_SANITIZE ? 1 : 10));
INSTANTIATE_TEST_SUITE_P(, RandomShuffleOnGpu, testing::Range(0, 20));

class RingKernels : public BackendTest {};
WEFFT_TEST_ON(kEachDevice, RingKernels);

TEST_P(RingKernels, TakeTheirTurnsAsWholeClusters) {
  const Context context = make_context(2);
  const Machine& machine = with_small_gpu(context);
  if (most_cluster_blocks(machine.gpu) == 1) GTEST_SKIP() << "the GPU has no clusters";
  const Problem problem{.shape = {16, 48, 64}, .decomposition = slab};
  Choices choices{.factors = {{"forward", {{{1, 6}, {1, 8}}}}}, .chunks = 2};
  const std::vector<Tile> tiles =
      ranked_tiles(brick_of(make_blueprint(problem, machine, choices).schedules.front().sweep_form(1)), machine.gpu);
  choices.tiles["forward.1/1+1/2"] = *std::ranges::find(tiles, 2, &Tile::blocks);
  Plan plan(context, problem, {.choices = to_json(choices)});
  EXPECT_TRUE(std::ranges::any_of(detail::Access::state(plan)->kernels, [](const auto& kernel) {
    return kernel->source.text.find(">, true>;") != std::string::npos;
  }));
  expect_right(context, plan, problem);
}

TEST_P(RingKernels, KeepWhatAnUnevenBlockHasTooMuchApart) {
  const Context context = make_context(4);
  const Problem problem = in_place({.shape = {21, 30, 31}, .decomposition = {2, 2}});
  Plan plan(context, problem, {.choices = R"({"ring": 4})"});
  EXPECT_NE(plan.describe().find("_spill"), std::string::npos) << plan.describe();
  expect_right(context, plan, problem);
}

TEST_P(RingKernels, TakeShuffledColumnsInFactors) {
  const Context context = make_context(2);
  const Problem problem = in_place({.shape = {48, 126}, .kind = r2c, .precision = f32});
  for (const Factoring& columns : {Factoring{{{0, 6}, {0, 8}}}, Factoring{{{0, 6}}, {{0, 8}}}}) {
    const Choices choices{.factors = {{"forward", columns}, {"backward", columns}}, .slices = 8, .ring = 4};
    Plan plan(context, problem, {.choices = to_json(choices)});
    EXPECT_NE(plan.describe().find("shuffled"), std::string::npos) << plan.describe();
    EXPECT_LT(plan.workspace().bytes(), plan.input_layout(0).bytes() / 2);
    expect_right(context, plan, problem);
  }
}

class WorkspaceLimits : public BackendTest {};
WEFFT_TEST_ON(kEachDeviceAndEngine, WorkspaceLimits);

TEST_P(WorkspaceLimits, BoundAllThatThePlanTakes) {
  const Context context = make_context(2);
  const Problem problem = in_place({.shape = {16, 12, 62}, .kind = r2c, .decomposition = slab});
  PlanOptions lean = options();
  lean.workspace_limit = Plan::workspace_bytes_for(context, problem, lean) - 1;
  Plan plan(context, problem, lean);
  EXPECT_LE(plan.workspace().bytes(), *lean.workspace_limit);
  EXPECT_EQ(plan.workspace().bytes(), Plan::workspace_bytes_for(context, problem, lean));
  expect_right(context, plan, problem);
  lean.workspace_limit = 0;
  EXPECT_TRUE(throws<Unsupported>([&] { return Plan(context, problem, lean); }, {"limit is 0", "needs at least"}));
}

class LongLines : public BackendTest {};
WEFFT_TEST_ON(kEachDevice, LongLines);

TEST_P(LongLines, NeedNoSecondArray) {
  // Their digits are 32x32x32, 30x35x30, 181x1x181, and an odd number of pairs.
  for (const Problem& problem : {Problem{.shape = {32768}, .norm = Norm::ortho, .in_place = true},
                                 {.shape = {63000}, .kind = r2c, .precision = f32, .batch = 2, .in_place = true},
                                 {.shape = {181 * 181}},
                                 {.shape = {2 * 27 * 25 * 27}, .kind = r2c, .norm = Norm::forward, .in_place = true}}) {
    SCOPED_TRACE(describe(problem));
    const Context context = make_context(1);
    Plan plan(context, problem, {.choices = R"({"reversal": true})", .workspace_limit = 0});
    EXPECT_NE(plan.describe().find("reverse digits"), std::string::npos);
    PlanArrays arrays(plan);
    for (Direction direction : kDirections) EXPECT_LE(arrays.error_of(direction), error_bound(problem.precision));
  }
}

class DeferredWorkspace : public BackendTest {
 protected:
  static bool is_allocated(const Plan& plan) {
    return detail::Access::state(plan)->workspace->memory.front() != nullptr;
  }
  const Problem real_{.shape = {64, 64, 32}, .kind = r2c};
};
WEFFT_TEST_ON(kEachDevice, DeferredWorkspace);

TEST_P(DeferredWorkspace, ComesWithTheFirstCallThatNeedsIt) {
  const Context context = make_context(1);
  Plan plan(context, real_);
  EXPECT_GT(plan.workspace().bytes(), 0U);
  for (Direction direction : {Direction::forward, Direction::forward, Direction::backward, Direction::forward}) {
    const bool was_allocated = is_allocated(plan);
    Trial trial(context, plan, real_, direction);
    trial.run(plan);
    trial.expect_right();
    EXPECT_EQ(is_allocated(plan), was_allocated || direction == Direction::backward);
  }
}

TEST_P(DeferredWorkspace, CanBeShared) {
  const Context context = make_context(1);
  Plan first(context, real_);
  Plan second(context, real_, {.workspace = first.workspace()});
  EXPECT_FALSE(is_allocated(first));
  const Problem small = in_place({.shape = {6, 10}, .kind = r2c, .output = {.order = {1, 0}}});
  Plan third(context, small, {.workspace = first.workspace()});
  expect_right(context, third, small);
  expect_right(context, second, real_);
  expect_right(context, first, real_);
}

// The CPU back end, with the memory of a GPU that is nearly full.
class CrowdedBackend : public ForwardingBackend {
 public:
  CrowdedBackend(Team& team, MemoryLevel level) : ForwardingBackend(team), level_(level) {}
  std::optional<MemoryLevel> memory_level(int /*local*/) const override { return level_; }

 private:
  MemoryLevel level_;
};

TEST(CrowdedDevice, GivesALeanerPlanAndSaysSo) {
  skip_without(Device::cpu);
  constexpr Index kBlock = Index{128} << 20;
  const Problem problem = in_place({.shape = {256, 256, 256}, .decomposition = slab});
  std::string log;
  const auto needs = [&](MemoryLevel level) {
    log.clear();
    const Context context = local_context(Device::cpu, 2, {.log = [&](const std::string& line) { log += line; }});
    detail::ContextState& state = *detail::Access::state(context);
    state.machine.gpus = {};
    state.backend = std::make_unique<CrowdedBackend>(state.team, level);
    return static_cast<Index>(Plan::workspace_bytes_for(context, problem));
  };
  EXPECT_EQ(needs({5 * kBlock, 5 * kBlock}), kBlock);
  EXPECT_EQ(needs({3 * kBlock, 5 * kBlock}), kBlock) << "the arrays may be there already";
  EXPECT_EQ(log, "");
  EXPECT_LE(needs({3 * kBlock, 3 * kBlock}), kBlock / 4) << "the arrays are still to come";
  EXPECT_LE(needs({kBlock, 5 * kBlock}), kBlock / 4);
  EXPECT_NE(log.find("takes a leaner form"), std::string::npos) << log;
}

}  // namespace
}  // namespace wefft::test
