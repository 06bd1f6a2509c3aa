// Seeded random problems. A test's number is its seed, so a failure can be run again by name.
#include "planner/names.hpp"
#include "tests/runtime/common.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

void expect_random_problem_right(Device device, int seed) {
  Random random(seed);
  const int ranks = random.pick({1, 2, 3, 4, 4, 5, 6, 8, 12});
  const Problem problem = random_problem(random, ranks, device == Device::gpu ? 100'000 : 6'000);
  const PlanOptions options{.engine = random.pick({Engine::automatic, Engine::automatic, Engine::cufft}),
                            .transport = random.pick({Transport::automatic, Transport::copy})};
  SCOPED_TRACE(fmt::format("{}; {} ranks, engine {}, transport {}", describe(problem), ranks, name_of(options.engine),
                           name_of(options.transport)));
  EXPECT_NO_THROW(expect_right(local_context(device, ranks), problem, options));
}

template <Device kDevice>
class RandomProblem : public testing::TestWithParam<int> {
  void SetUp() override { skip_without(kDevice); }
};
using RandomProblemOnCpu = RandomProblem<Device::cpu>;
using RandomProblemOnGpu = RandomProblem<Device::gpu>;

TEST_P(RandomProblemOnCpu, IsRight) { expect_random_problem_right(Device::cpu, GetParam()); }
TEST_P(RandomProblemOnGpu, IsRight) { expect_random_problem_right(Device::gpu, GetParam()); }

INSTANTIATE_TEST_SUITE_P(, RandomProblemOnCpu, testing::Range(0, 40));
INSTANTIATE_TEST_SUITE_P(, RandomProblemOnGpu, testing::Range(0, 150));

}  // namespace
}  // namespace wefft::test
