// Seeded random pipelines on problems of each family. A test's number is its seed.
#include <fmt/core.h>

#include "planner/problem/choices_json.hpp"
#include "planner/verify/verifier.hpp"
#include "runtime/plan/state.hpp"
#include "tests/pipelines/pipeline_trial.hpp"
#include "tests/pipelines/solver_trial.hpp"
#include "tests/planner/programs.hpp"
#include "tests/support/random_layouts.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

Problem random_pipeline(Random& random, int ranks, Index most_points) {
  const Family family = random.pick({Family::storage, Family::kinds, Family::kinds, Family::sphere, Family::mixed});
  return with_random_pipeline(random, random.one_in(4) ? random_problem(random, ranks, most_points)
                                                       : random_problem(random, family, ranks, most_points));
}

Problem random_solver(Random& random, int ranks, Index most_points) {
  Problem problem = random_problem(random, random.pick({Family::storage, Family::kinds, Family::sphere, Family::mixed}),
                                   ranks, most_points);
  // The caller's strides have room for the batch, which the fields then take.
  const int fields =
      has_own_strides(problem) ? static_cast<int>(std::exchange(problem.batch, 1)) : random.between(1, 3);
  return with_solver_stages(problem, fields);
}

Choices pipeline_choices(Random& random, const Problem& problem, const Machine& machine) {
  Choices choices = random_choices(random, problem, machine);
  if (random.one_in(8)) choices.fusion = false;
  if (random.one_in(2)) choices.slices = random.pick({3, 4, 5, 8, 64});
  return choices;
}

TEST(RandomPipelines, PassTheVerifier) {
  for (int seed = 0; seed < (WEFFT_SANITIZE ? 50 : 900); ++seed) {
    Random random(seed);
    const Machine machine = random_machine(random);
    const Problem problem = (seed % 3 == 2 ? random_solver : random_pipeline)(random, machine.ranks, 20'000);
    SCOPED_TRACE(fmt::format("seed {}: {}; {}", seed, describe(problem), describe(machine)));
    EXPECT_NO_THROW(verify(all_programs(make_blueprint(problem, machine, pipeline_choices(random, problem, machine)))));
  }
}

template <Device kDevice>
class RandomPipeline : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { skip_without(kDevice); }

  static void expect_right_for_seed(bool is_solver = false) {
    Random random(GetParam());
    const int ranks = random.pick({1, 1, 2, 3, 4, 4, 6, 8});
    const Problem problem =
        (is_solver ? random_solver : random_pipeline)(random, ranks, kDevice == Device::gpu ? 30'000 : 3'000);
    const Context context = local_context(kDevice, ranks, {.machine = random_topology(random, ranks)});
    SCOPED_TRACE(fmt::format("{}; {}", describe(problem), context.machine()));
    const std::string choices = to_json(pipeline_choices(random, problem, detail::Access::state(context)->machine));
    SCOPED_TRACE(choices);
    if (is_solver) return expect_right_solver(context, local_context(kDevice, 1), problem, {.choices = choices});
    EXPECT_NO_THROW(expect_right_pipeline(context, problem, {.choices = choices}));
  }
};

using RandomPipelineOnCpu = RandomPipeline<Device::cpu>;
TEST_P(RandomPipelineOnCpu, IsRight) { expect_right_for_seed(); }
INSTANTIATE_TEST_SUITE_P(, RandomPipelineOnCpu, testing::Range(0, WEFFT_SANITIZE ? 3 : 40));

using RandomSolverOnCpu = RandomPipeline<Device::cpu>;
TEST_P(RandomSolverOnCpu, IsRight) { expect_right_for_seed(true); }
INSTANTIATE_TEST_SUITE_P(, RandomSolverOnCpu, testing::Range(0, WEFFT_SANITIZE ? 1 : 8));

using RandomSolverOnGpu = RandomPipeline<Device::gpu>;
TEST_P(RandomSolverOnGpu, IsRight) { expect_right_for_seed(true); }
INSTANTIATE_TEST_SUITE_P(, RandomSolverOnGpu, testing::Range(0, 60));

using RandomPipelineOnGpu = RandomPipeline<Device::gpu>;
TEST_P(RandomPipelineOnGpu, IsRight) { expect_right_for_seed(); }
INSTANTIATE_TEST_SUITE_P(, RandomPipelineOnGpu, testing::Range(0, 300));

}  // namespace
}  // namespace wefft::test
