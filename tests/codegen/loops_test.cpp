// The looped kernels that tiny arrays get where compiling must be quick.
#include "tests/codegen/common.hpp"
#include "tests/support/random_layouts.hpp"

namespace wefft::test {
namespace {

// A test's number is its seed.
template <Device kDevice>
class RandomLoops : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { skip_without(kDevice); }

  static void expect_right_for_seed() {
    Random random(GetParam());
    const int ranks = random.pick({1, 1, 2, 3});
    const Family family = random.pick({Family::storage, Family::kinds, Family::sphere});
    Problem problem = random_problem(random, family, ranks, 10'000);
    problem.batch = 1;
    const Context context = local_context(kDevice, ranks);
    Machine machine = machine_of(context);
    machine.compiles_sparingly = true;
    const Choices choices = make_blueprint(problem, machine).choices;
    SCOPED_TRACE(fmt::format("{} on {} ranks; {}", describe(problem), ranks, to_json(choices)));
    expect_right(context, problem, {.choices = to_json(choices)});
  }
};

using RandomLoopsOnCpu = RandomLoops<Device::cpu>;
TEST_P(RandomLoopsOnCpu, AreRight) { expect_right_for_seed(); }
INSTANTIATE_TEST_SUITE_P(, RandomLoopsOnCpu, testing::Range(0, WEFFT_SANITIZE ? 1 : 10));
using RandomLoopsOnGpu = RandomLoops<Device::gpu>;
TEST_P(RandomLoopsOnGpu, AreRight) { expect_right_for_seed(); }
INSTANTIATE_TEST_SUITE_P(, RandomLoopsOnGpu, testing::Range(0, 60));

using Loops = BackendTest;
TEST_P(Loops, KeepTheBoundAtTheLongest) {
  const Tile longest{.radices = {256}, .threads_per_line = 256, .looped = true};
  const Choices choices{.tiles = {{"forward.1", longest}, {"backward.1", longest}}};
  for (Precision precision : {f32, f64})
    expect_right(make_context(1), lines_problem(LineKind::contiguous, 256, 3, precision),
                 {.choices = to_json(choices)});
}
WEFFT_TEST_ON(kEachDevice, Loops);

bool has_loops(const Problem& problem, bool compiles_sparingly) {
  return !kernels_with(make_blueprint(problem, {.compiles_sparingly = compiles_sparingly}), {"Looped<"}).empty();
}

TEST(LoopChoice, IsForTinyArraysWhereCompilingMustBeQuick) {
  EXPECT_TRUE(has_loops({.shape = {90, 157}, .kind = r2c}, true));
  EXPECT_FALSE(has_loops({.shape = {90, 157}, .kind = r2c}, false));
  EXPECT_FALSE(has_loops({.shape = {900, 1570}, .kind = r2c}, true));
  EXPECT_FALSE(has_loops({.shape = {383}}, true));
  EXPECT_FALSE(has_loops({.shape = {16}, .batch = 2}, true));
}

TEST(LoopChoice, RefusesTilesThatCannotRun) {
  const auto plan_with = [](const std::vector<int>& radices) {
    make_blueprint({.shape = {514}}, {}, {.tiles = {{"forward.0", {.radices = radices, .looped = true}}}});
  };
  EXPECT_TRUE(throws<BadRequest>([&] { plan_with({257, 2}); }, {"each from 2 to 256"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan_with({64, 32}); }, {"must multiply to 514"}));
}

}  // namespace
}  // namespace wefft::test
