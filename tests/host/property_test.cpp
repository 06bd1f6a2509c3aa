// Seeded random problems and pipelines in the host's memory, under random limits. A test's number is its seed.
#include <fmt/core.h>

#include "planner/streaming/streaming_blueprint.hpp"
#include "planner/verify/verifier.hpp"
#include "tests/host/host_trial.hpp"
#include "tests/support/random_layouts.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

struct HostCase {
  Problem problem;
  int ranks;
  std::size_t limit;
};

HostCase random_host_case(int seed, Index most_points) {
  Random random(seed);
  const Family family =
      random.pick({Family::storage, Family::reshape, Family::kinds, Family::kinds, Family::sphere, Family::mixed});
  Problem problem = random_problem(random, family, 1, most_points);
  if (problem.sphere) problem.in_place = false;
  if (family != Family::reshape && random.one_in(3)) problem = with_random_pipeline(random, problem);
  if (problem.sphere) problem.in_place = false;
  const int ranks = random.pick({1, 1, 2, 3});
  return {problem, ranks, least_memory_limit(problem, ranks) * random.pick({1, 2, 4, 8, 16, 40, 1000})};
}

TEST(RandomHostPlans, PassTheVerifierWithinTheirLimits) {
  for (int seed = 0; seed < (WEFFT_SANITIZE ? 10 : 200); ++seed) {
    SCOPED_TRACE(seed);
    const auto [problem, ranks, limit] = random_host_case(seed, 300);
    SCOPED_TRACE(fmt::format("{} on {} under {}", describe(problem), ranks, limit));
    const StreamingBlueprint blueprint =
        make_streaming_blueprint(problem, {ranks, true, seed % 4 != 0, static_cast<Index>(limit)});
    EXPECT_LE(blueprint.device_bytes(), limit);
    for (Direction direction : directions_of(problem))
      EXPECT_NO_THROW(verify(make_streaming_program(blueprint, direction)));
  }
}

template <Device kDevice>
class RandomHostPlan : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { skip_without(kDevice); }

  static void expect_right_for_seed() {
    auto [problem, ranks, limit] = random_host_case(GetParam(), kDevice == Device::gpu ? 5'000 : 400);
    SCOPED_TRACE(describe(problem));
    // cuFFT's work area comes on top.
    if (kDevice == Device::gpu) limit += 32'768;
    HostPlan plan(local_context(kDevice, ranks), problem, {.memory_limit = limit, .ranks = ranks});
    EXPECT_LE(plan.device_bytes(), limit);
    expect_right_on_host(plan, problem, GetParam() % 2 == 0);
  }
};

using RandomHostPlanOnCpu = RandomHostPlan<Device::cpu>;
TEST_P(RandomHostPlanOnCpu, IsRight) { expect_right_for_seed(); }
INSTANTIATE_TEST_SUITE_P(, RandomHostPlanOnCpu, testing::Range(0, WEFFT_SANITIZE ? 2 : 20));

using RandomHostPlanOnGpu = RandomHostPlan<Device::gpu>;
TEST_P(RandomHostPlanOnGpu, IsRight) { expect_right_for_seed(); }
INSTANTIATE_TEST_SUITE_P(, RandomHostPlanOnGpu, testing::Range(0, 120));

}  // namespace
}  // namespace wefft::test
