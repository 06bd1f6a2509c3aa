// Halos in one process, against the reference of halo_trial.cpp.
#include <cmath>
#include <filesystem>

#include "codegen/files.hpp"
#include "planner/problem/choices_json.hpp"
#include "runtime/measure/halo_check.hpp"
#include "runtime/plan/state.hpp"
#include "tests/halo/halo_trial.hpp"
#include "tests/halo/random_halo.hpp"
#include "tests/runtime/common.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {
namespace {

class Halos : public BackendTest {
 protected:
  /// Each type has its own kernels, so many problems share one.
  static void try_random_problems(const Problem& type, std::size_t alignment) {
    for (int seed = 0; seed < (on_gpu() ? 40 : WEFFT_SANITIZE ? 2 : 12); ++seed) {
      SCOPED_TRACE(seed);
      Random random(seed + 100 * (type.shape.size() + type.element_bytes));
      const int ranks = random.pick({1, 2, 3, 4, 6, 8});
      const Context context =
          local_context(GetParam().device, ranks,
                        {.machine = random.pick({"", "", R"({"ranks_per_node": 1})", R"({"ranks_per_node": 2})"})});
      Plan plan(context, random_halo(random, type, ranks));
      expect_right_halo(context, plan, alignment * random.pick({0, 0, 1, 2}));
    }
  }
};
WEFFT_TEST_ON(kEachDevice, Halos);

TEST_P(Halos, AreStagesOfAPipeline) {
  for (int seed = 0; seed < (on_gpu() ? 12 : WEFFT_SANITIZE ? 1 : 6); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int ranks = random.pick({1, 2, 4, 6});
    const Context context =
        local_context(GetParam().device, ranks, {.machine = random.pick({"", R"({"ranks_per_node": 2})"})});
    Problem problem = random_halo(
        random, {.shape = Extents(3), .batch = 2, .numbers = random.pick({Numbers::real, Numbers::complex})}, ranks);
    Plan halo(context, problem);
    Plan stages(context, around_round_trip(random, problem),
                {.choices = to_json(Choices{.grid = parse_choices(halo.choices()).grid})});
    expect_right_halo_stages(context, halo, stages);
  }
}

TEST_P(Halos, RandomRealBricks) { try_random_problems({.shape = Extents(3), .numbers = Numbers::real}, 8); }

TEST_P(Halos, RandomPlanesOfSinglePrecisionVectors) {
  try_random_problems({.shape = Extents(2), .precision = f32, .batch = 2, .numbers = Numbers::real}, 4);
}

TEST_P(Halos, RandomComplexLattices) { try_random_problems({.shape = Extents(4), .batch = 2}, 8); }

TEST_P(Halos, RandomLinesOfComplexFloats) { try_random_problems({.shape = Extents(1), .precision = f32}, 4); }

TEST_P(Halos, RandomElementsOfTwoBytes) {
  try_random_problems({.shape = Extents(2), .batch = 2, .element_bytes = 2}, 2);
}

TEST_P(Halos, OtherElementsKeepTheirBitsAtAnyEvenAddress) {
  const Context context = make_context(2);
  for (int bytes : {4, 8, 16}) {
    Plan plan(context, {.shape = {8, 12}, .input = {.ghosts = {4}}, .element_bytes = bytes, .halo = Halo{}});
    for (std::size_t shift : {0, 2}) expect_right_halo(context, plan, shift);
  }
}

TEST_P(Halos, BoxesOfManyBlocks) {
  Problem problem = brick_halo({2});
  problem.shape = {9, 50, 61};
  const Context context = make_context(2);
  Plan plan(context, problem, options(Transport::copy));
  expect_right_halo(context, plan);
}

TEST_P(Halos, ALineByHand) {
  const Context context = make_context(2);
  Problem problem = brick_halo({1, 1, 2});
  problem.shape = {1, 1, 3};
  problem.input.ghosts = {0, 0, 2};
  Plan plan(context, problem);
  auto u = plan.make_input<double>();
  const auto set = [&] {
    u.copy_from_host(std::vector<double>{10, 20, 1, 2, 30, 40}, 0);
    u.copy_from_host(std::vector<double>{100, 200, 3, 300, 400}, 1);
  };
  set();
  plan.forward(u, u);
  EXPECT_EQ(u.to_host(0), (std::vector<double>{2, 3, 1, 2, 3, 1}));
  EXPECT_EQ(u.to_host(1), (std::vector<double>{1, 2, 3, 1, 2}));
  set();
  plan.backward(u, u);
  EXPECT_EQ(u.to_host(0), (std::vector<double>{10, 20, 441, 612, 30, 40}));
  EXPECT_EQ(u.to_host(1), (std::vector<double>{100, 200, 53, 300, 400}));
  EXPECT_TRUE(plan.problem().in_place);
  EXPECT_EQ(plan.output_layout(1).box(), plan.input_layout(1).box());
}

TEST_P(Halos, ANarrowWireRoundsTheSameOnEachTransportAndSparesOwnCells) {
  Problem problem = brick_halo({2, 2});
  struct Format {
    Wire wire;
    Numbers numbers;
    double tolerance;
  };
  for (const auto& [wire, numbers, tolerance] : {Format{Wire::f32, Numbers::real, 3e-7},
                                                 {Wire::bf16, Numbers::real, 2e-2},
                                                 {Wire::scaled16, Numbers::complex, 4e-3}}) {
    problem.wire = wire;
    problem.numbers = numbers;
    const Context context = make_context(4);
    for (Direction direction : {Direction::forward, Direction::backward}) {
      std::vector<std::vector<Bytes>> results;
      for (Transport transport : {Transport::peer, Transport::copy}) {
        Plan plan(context, problem, options(transport));
        HaloTrial trial(context, plan, 1, transport == Transport::peer ? 0 : 8);
        plan.execute(direction, trial.arguments());
        trial.expect(direction);
        EXPECT_TRUE(trial.is_right(tolerance));
        EXPECT_FALSE(trial.is_right());
        results.push_back(trial.contents());
      }
      EXPECT_TRUE(results[0] == results[1]);
    }
  }
  // Each rank's only neighbour along the last axis is itself.
  problem.halo->widths = {0, 0, 2};
  const Context context = make_context(4);
  Plan plan(context, problem);
  expect_right_halo(context, plan);
}

TEST_P(Halos, TheCallerWritesBetweenStartAndFinishEvenIfTheArrayIsNotAligned) {
  const Context context = make_context(4);
  const auto clear = [&](void* element, std::size_t bytes) {
    detail::Access::state(context)->backend->copy(0, element, Bytes(bytes).data(), bytes);
  };
  for (Transport transport : {Transport::peer, Transport::copy}) {
    Plan plan(context, brick_halo({2, 2}), options(transport));
    for (Direction direction : {Direction::forward, Direction::backward}) {
      HaloTrial trial(context, plan, 2, 8);
      plan.start(direction, trial.arguments());
      // Going backward, even the cells that are added to are the caller's.
      trial.clear_cell(direction == Direction::forward ? 2 : 0, clear);
      plan.finish();
      trial.expect(direction);
      EXPECT_TRUE(trial.is_right());
    }
  }
}

TEST_P(Halos, TwoAreUnderWayAtOnceOnArraysThatChange) {
  const Context context = make_context(4);
  Plan first(context, brick_halo({2, 2}));
  Plan second(context, brick_halo({2, 2}), options(Transport::copy));
  std::array trials{HaloTrial(context, first, 1), HaloTrial(context, first, 2), HaloTrial(context, first, 3)};
  for (int round = 0; round < 6; ++round) {
    const Direction direction = round % 2 == 0 ? Direction::backward : Direction::forward;
    HaloTrial& one = trials[round % 3];
    HaloTrial& other = trials[(round + 1) % 3];
    first.start(direction, one.arguments());
    second.start(direction, other.arguments());
    first.finish();
    second.finish();
    first.execute(direction, other.arguments());
    for (HaloTrial* trial : {&one, &other, &other}) trial->expect(direction);
  }
  for (const HaloTrial& trial : trials) EXPECT_TRUE(trial.is_right());
}

TEST_P(Halos, OneThatIsDestroyedUnfinishedGivesUpItsWorkspace) {
  const Context context = make_context(1);
  Plan sharing(context, brick_halo({1}));
  auto u = sharing.make_input<double>();
  u.copy_from_host(std::vector<double>(u.size()));
  Plan(context, brick_halo({1}), {.workspace = sharing.workspace()}).start(Direction::forward, u);
  expect_right_halo(context, sharing);
}

TEST_P(Halos, MisuseIsRefusedAndLeavesThePlanUsable) {
  const Context context = make_context(1);
  Plan plan(context, brick_halo({1}));
  Plan sharing(context, brick_halo({1}), {.workspace = plan.workspace()});
  auto u = plan.make_input<double>();
  auto v = plan.make_input<double>();
  u.copy_from_host(std::vector<double>(u.size()));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.finish(); }, {"has not been started"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.forward(u, v); }, {"two arrays", "halo"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.start(Direction::forward, nullptr); }, {"null"}));
  EXPECT_TRUE(
      throws<BadRequest>([&] { plan.start(Direction::forward, reinterpret_cast<float*>(u.data())); }, {"float"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.start(Direction::forward, reinterpret_cast<char*>(u.data()) + 4); },
                                 {"aligned to 8 bytes"}));

  plan.start(Direction::forward, u);
  EXPECT_TRUE(throws<BadRequest>([&] { plan.start(Direction::forward, v); }, {"has been started", "finish"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.backward(v, v); }, {"has been started"}));
  EXPECT_TRUE(throws<BadRequest>([&] { sharing.forward(v, v); }, {"workspace", "not finished"}));
  EXPECT_TRUE(throws<BadRequest>([&] { sharing.finish(); }, {"has not been started"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.finish(std::vector<Stream>(2)); }, {"2 stream"}));
  plan.finish();
  expect_right_halo(context, sharing);

  Plan bits(context, {.shape = {8, 12}, .input = {.ghosts = {4}}, .element_bytes = 8, .halo = Halo{}});
  EXPECT_TRUE(throws<BadRequest>([&] { bits.backward(u.data(), u.data()); }, {"8 bytes are not numbers"}));
  Plan transform(context, {.shape = {4, 4}, .in_place = true}, {.engine = Engine::cufft});
  auto w = transform.make_input<Complex>();
  EXPECT_TRUE(throws<BadRequest>([&] { transform.start(Direction::forward, w); }, {"only a halo"}));
}

TEST_P(Halos, TheCheckOfTheToolsNoticesAnotherHalo) {
  const Context context = make_context(4);
  Plan plan(context, brick_halo({2, 2}));
  HaloTrial trial(context, plan);
  Halo& believed = *detail::Access::state(plan)->blueprint.problem.halo;
  for (Direction direction : {Direction::forward, Direction::backward}) {
    believed = {};
    EXPECT_EQ(halo_error(plan, direction, trial.arguments()), 0);
    believed = {.corners = false};
    EXPECT_GT(halo_error(plan, direction, trial.arguments()), 0.01);
    believed = {.periodic = {true, true, false}};
    EXPECT_TRUE(std::isinf(halo_error(plan, direction, trial.arguments())));
  }
}

TEST_P(Halos, LaterPlansFollowATuning) {
  const ScratchFolder folder(std::filesystem::temp_directory_path());
  const ScopedVariable variable("WEFFT_TUNING_DIR", folder.path());
  Problem problem = brick_halo({2, 2});
  for (int bytes : {0, 8}) {
    if (bytes != 0) problem = {.shape = {8, 12}, .input = {.ghosts = {4}}, .element_bytes = bytes, .halo = Halo{}};
    const Context context = make_context(4);
    Plan tuned(context, problem, {.effort = Effort::tune});
    expect_right_halo(context, tuned);
    const Plan later(make_context(4), problem);
    EXPECT_EQ(later.choices(), tuned.choices());
    EXPECT_NE(later.describe().find("saved tuning"), std::string::npos);
  }
}

TEST_P(Halos, APlanFileHoldsOne) {
  if (!WEFFT_HAVE_CUDA) GTEST_SKIP() << "this build has no NVRTC";
  const ScratchFolder folder(std::filesystem::temp_directory_path());
  const Context context = make_context(3);
  Random random(5);
  Problem problem;
  do {
    problem = random_halo(random, {.shape = Extents(3), .numbers = Numbers::real}, 3);
  } while (problem.input.blocks.empty());
  const int arch = detail::Access::state(context)->machine.gpu.arch;
  compile_plan(folder.path() / "halo.plan", problem, {.ranks = 3, .architectures = {arch}});
  Plan plan = Plan::load(context, folder.path() / "halo.plan");
  EXPECT_EQ(plan.describe(), Plan(context, problem).describe());
  expect_right_halo(context, plan);
}

}  // namespace
}  // namespace wefft::test
