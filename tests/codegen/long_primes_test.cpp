// Axes that no block can hold: those with a huge prime factor, and those of a sphere.
#include "planner/model/cost.hpp"
#include "planner/problem/accuracy.hpp"
#include "planner/verify/verifier.hpp"
#include "runtime/measure/plan_arrays.hpp"
#include "tests/codegen/common.hpp"
#include "tests/support/random_layouts.hpp"

namespace wefft::test {
namespace {

bool has_long_convolution(const Blueprint& plan) {
  return std::ranges::any_of(plan.schedules.front().nodes, [](const Node& node) {
    return node.generated_transform() != nullptr && node.generated_transform()->filters();
  });
}

bool has_factored_sphere(const Blueprint& plan) {
  return plan.problem.sphere && !plan.choices.factors.empty() && !kernels_with(plan, {"FactorEnds<"}).empty();
}

// With these blocks, every prime above 16 is huge.
void shrink_blocks(Machine& machine, Precision precision) {
  machine.gpu.shared_bytes_per_block = 16 * Element{precision, true}.bytes();
}

// Draws until a problem needs what this file tests.
std::pair<Problem, Choices> random_long_plan(Random& random, Machine& machine, bool is_sphere) {
  while (true) {
    const Family family = is_sphere ? Family::sphere : random.pick({Family::storage, Family::kinds, Family::mixed});
    const Problem problem = random_problem(random, family, machine.ranks, 6'000);
    shrink_blocks(machine, problem.precision);
    Choices choices = random_choices(random, problem, machine);
    choices.ring = random.pick({1, 1, 2});
    choices.slices = random.pick({1, 1, 4});
    const Blueprint plan = make_blueprint(problem, machine, choices);
    if (has_long_convolution(plan) || has_factored_sphere(plan)) return {problem, choices};
  }
}

// A test's number is its seed.
template <Device kDevice>
class RandomLongAxis : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { skip_without(kDevice); }

  static void expect_right_for_seed() {
    Random random(GetParam());
    const Context context = local_context(kDevice, random.pick({1, 1, 2, 3, 4}));
    const auto [problem, choices] =
        random_long_plan(random, detail::Access::state(context)->machine, GetParam() % 3 == 0);
    SCOPED_TRACE(fmt::format("{}; {}; {}", describe(problem), context.machine(), to_json(choices)));
    expect_right(context, problem, {.choices = to_json(choices)});
  }
};

using RandomLongAxisOnCpu = RandomLongAxis<Device::cpu>;
TEST_P(RandomLongAxisOnCpu, IsRight) { expect_right_for_seed(); }
INSTANTIATE_TEST_SUITE_P(, RandomLongAxisOnCpu, testing::Range(0, WEFFT_SANITIZE ? 1 : 12));
using RandomLongAxisOnGpu = RandomLongAxis<Device::gpu>;
TEST_P(RandomLongAxisOnGpu, IsRight) { expect_right_for_seed(); }
INSTANTIATE_TEST_SUITE_P(, RandomLongAxisOnGpu, testing::Range(0, 24));

class LongAxes : public BackendTest {
 protected:
  static void expect_generated_and_right(const Problem& problem, int ranks = 1) {
    SCOPED_TRACE(summary(problem));
    Plan plan(make_context(ranks), problem);
    EXPECT_FALSE(contains(blueprint_of(plan).choices.engines, Engine::cufft));
    PlanArrays arrays(plan);
    for (Direction direction : kDirections) EXPECT_LE(arrays.error_of(direction), error_bound(problem.precision));
  }
};
WEFFT_TEST_ON(kEachDevice, LongAxes);

TEST_P(LongAxes, WithAHugePrimeAreRight) {
  expect_generated_and_right({.shape = {kPrimeBeyondBlocks}, .batch = 2});
  expect_generated_and_right({.shape = {2 * kPrimeBeyondBlocks}, .kind = r2c, .precision = f32, .in_place = true});
  expect_generated_and_right({.shape = {kPrimeBeyondBlocks, 4}, .precision = f32}, 2);
  if (on_gpu()) expect_generated_and_right({.shape = {10'000'019}, .kind = r2c});
}

TEST_P(LongAxes, OfASphereAreRight) {
  const Sphere needle{.lattice = {{{1000, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, .cutoff = 20};
  expect_generated_and_right({.shape = {16384, 4, 4}, .sphere = needle}, 2);
}

TEST(LongAxisPlans, PassTheVerifier) {
  for (int seed = 0; seed < (WEFFT_SANITIZE ? 4 : 150); ++seed) {
    Random random(seed);
    Machine machine = random_machine(random);
    const auto [problem, choices] = random_long_plan(random, machine, seed % 3 == 0);
    SCOPED_TRACE(fmt::format("seed {}: {}; {}; {}", seed, describe(problem), describe(machine), to_json(choices)));
    const Blueprint plan = make_blueprint(problem, machine, choices);
    for (Direction direction : kDirections) {
      std::vector<Program> programs;
      programs.reserve(machine.ranks);
      for (int rank = 0; rank < machine.ranks; ++rank) programs.push_back(make_program(plan, direction, rank));
      verify(programs);
    }
  }
}

TEST(LongAxisPlans, ConvolveInThreeSweepsOnLittleMoreThanTwiceThePoints) {
  for (Index length : {kPrimeBeyondBlocks, Index{65537}, 6 * kPrimeBeyondBlocks}) {
    const Problem problem{.shape = {length}, .precision = f32, .batch = 256};
    const Blueprint plan = make_blueprint(problem, {});
    EXPECT_EQ(cost_of(make_program(plan, Direction::forward, 0)).sweeps, 3) << length;
    EXPECT_LE(plan.workspace_bytes(), plan.schedules.front().source().most_bytes() * 9 / 4) << length;
    const std::string settled = to_json(plan.choices);
    EXPECT_EQ(to_json(make_blueprint(problem, {}, parse_choices(settled)).choices), settled);
  }
}

}  // namespace
}  // namespace wefft::test
