// Seeded random problems of each family. A test's number is its seed, so a failure can be run again by name.
#include <fmt/core.h>

#include "planner/problem/accuracy.hpp"
#include "planner/problem/choices_json.hpp"
#include "runtime/measure/plan_arrays.hpp"
#include "runtime/plan/state.hpp"
#include "tests/runtime/common.hpp"
#include "tests/support/as_asked.hpp"
#include "tests/support/random_layouts.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

template <Family kFamily, Device kDevice>
class RandomLayouts : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { skip_without(kDevice); }

  static void expect_right_for_seed() {
    Random random(GetParam() * std::size(kFamilies) + static_cast<int>(kFamily));
    const int ranks = random.pick({1, 2, 3, 4, 4, 5, 6, 8, 12});
    const Problem problem = random_problem(random, kFamily, ranks, kDevice == Device::gpu ? 60'000 : 6'000);
    const Context context = local_context(kDevice, ranks, {.machine = random_topology(random, ranks)});
    SCOPED_TRACE(fmt::format("{}; {}", describe(problem), context.machine()));
    Choices fixed = random_choices(random, problem, detail::Access::state(context)->machine);
    if (GetParam() % 3 == 2) fixed.slices = random.pick({3, 5, 64});
    const std::string choices = to_json(fixed);
    SCOPED_TRACE(choices);
    const auto run = [&] {
      Plan plan(context, problem, {.choices = choices});
      for (Direction direction : kDirections) {
        expect_layouts_as_asked(problem, direction, source_layouts(context, plan, direction));
      }
      expect_right(context, plan, problem);
      // The tuner's check must agree. Its one product may have a small spectrum where padding keeps few modes.
      PlanArrays arrays(plan);
      for (Direction direction : kDirections) EXPECT_LE(arrays.error_of(direction), 10 * wefft::error_bound(problem));
    };
    EXPECT_NO_THROW(run());
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): a name that is being declared cannot stand in parentheses.
#define WEFFT_TEST_SEEDS(Suite, family, device, seeds) \
  using Suite = RandomLayouts<family, device>;         \
  TEST_P(Suite, IsRight) { expect_right_for_seed(); }  \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Range(0, seeds))
// NOLINTEND(bugprone-macro-parentheses)

constexpr int kCpuSeeds = WEFFT_SANITIZE ? 2 : 20;
WEFFT_TEST_SEEDS(RandomStorageOnCpu, Family::storage, Device::cpu, kCpuSeeds);
WEFFT_TEST_SEEDS(RandomReshapeOnCpu, Family::reshape, Device::cpu, kCpuSeeds);
WEFFT_TEST_SEEDS(RandomKindsOnCpu, Family::kinds, Device::cpu, kCpuSeeds);
WEFFT_TEST_SEEDS(RandomSphereOnCpu, Family::sphere, Device::cpu, kCpuSeeds);
WEFFT_TEST_SEEDS(RandomMixedOnCpu, Family::mixed, Device::cpu, kCpuSeeds);

constexpr int kGpuSeeds = 60;
WEFFT_TEST_SEEDS(RandomStorageOnGpu, Family::storage, Device::gpu, kGpuSeeds);
WEFFT_TEST_SEEDS(RandomReshapeOnGpu, Family::reshape, Device::gpu, kGpuSeeds);
WEFFT_TEST_SEEDS(RandomKindsOnGpu, Family::kinds, Device::gpu, kGpuSeeds);
WEFFT_TEST_SEEDS(RandomSphereOnGpu, Family::sphere, Device::gpu, kGpuSeeds);
WEFFT_TEST_SEEDS(RandomMixedOnGpu, Family::mixed, Device::gpu, kGpuSeeds);

}  // namespace
}  // namespace wefft::test
