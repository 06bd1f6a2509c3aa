// Seeded random problems. A test's number is its seed, so a failure can be run again by name.
#include <fmt/core.h>

#include "planner/problem/choices_json.hpp"
#include "runtime/plan/state.hpp"
#include "tests/runtime/common.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

void expect_random_problem_right(Device device, int seed) {
  Random random(seed);
  const int ranks = random.pick({1, 2, 3, 4, 4, 5, 6, 8, 12});
  const Problem problem = random_problem(random, ranks, WEFFT_SANITIZE ? 6'000 : 60'000);
  const Context context = local_context(device, ranks, {.machine = random_topology(random, ranks)});
  const Choices choices = random_choices(random, problem, detail::Access::state(context)->machine);
  SCOPED_TRACE(fmt::format("{}; {}; {}", describe(problem), context.machine(), to_json(choices)));
  EXPECT_NO_THROW(expect_right(context, problem, {.choices = to_json(choices)}));
}

template <Device kDevice>
class RandomProblem : public testing::TestWithParam<int> {
  void SetUp() override { skip_without(kDevice); }
};
using RandomProblemOnCpu = RandomProblem<Device::cpu>;
using RandomProblemOnGpu = RandomProblem<Device::gpu>;

TEST_P(RandomProblemOnCpu, IsRight) { expect_random_problem_right(Device::cpu, GetParam()); }
TEST_P(RandomProblemOnGpu, IsRight) { expect_random_problem_right(Device::gpu, GetParam()); }

INSTANTIATE_TEST_SUITE_P(, RandomProblemOnCpu, testing::Range(0, WEFFT_SANITIZE ? 24 : 100));
INSTANTIATE_TEST_SUITE_P(, RandomProblemOnGpu, testing::Range(0, 150));

}  // namespace
}  // namespace wefft::test
