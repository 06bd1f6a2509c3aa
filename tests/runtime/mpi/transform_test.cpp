// Transforms between processes, by the transport that the planner picks.
#include <algorithm>
#include <chrono>
#include <thread>

#include "tests/runtime/mpi/mpi_test.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

class AcrossProcesses : public MpiTest {};
WEFFT_TEST_ON(kEachDeviceAndEngine, AcrossProcesses);

TEST_P(AcrossProcesses, UnevenPencils) {
  EXPECT_EQ(world().size(), ranks());
  EXPECT_EQ(world().first_rank(), rank());
  EXPECT_EQ(world().local_ranks(), 1);
  EXPECT_EQ(world().on_gpu(), GetParam().device == Device::gpu);
  expect_right(world(), pencils(), options());
}

TEST_P(AcrossProcesses, EmptyRanks) {
  expect_right(world(), {.shape = {ranks() - 1, 5}, .precision = f32, .decomposition = slab}, options());
}

TEST_P(AcrossProcesses, RandomProblems) {
  Random random(100 * ranks() + static_cast<int>(GetParam().engine));
  for (int number = 0; number < 3; ++number) {
    expect_right(world(), random_problem(random, ranks(), 6'000), options());
  }
}

TEST_P(AcrossProcesses, NewArraysOnOneRankOnly) {
  Plan plan(world(), pencils(), options());
  for (Direction direction : kDirections) {
    Trial usual(world(), plan, pencils(), direction);
    for (int call = 0; call < 3; ++call) {
      // The one rank's arrays are unaligned on the second call, which may take it down another path than its peers.
      Trial fresh(world(), plan, pencils(), direction, random_source(pencils(), direction, 1), call % 2);
      Trial& used = is_last_rank() && call > 0 ? fresh : usual;
      usual.reset();
      const std::vector<Bytes> blank = usual.target().contents();
      used.run(plan);
      used.expect_right();
      EXPECT_TRUE(&used == &usual || usual.target().contents() == blank) << "a stale pointer was written";
    }
  }
}

TEST_P(AcrossProcesses, SharedWorkspaceWithASlowRank) {
  const Problem problems[] = {pencils(), small_slabs()};
  PlanOptions shared = options();
  shared.workspace = Workspace(world(), std::max(Plan::workspace_bytes_for(world(), problems[0], options()),
                                                 Plan::workspace_bytes_for(world(), problems[1], options())));
  Plan plans[] = {{world(), problems[0], shared}, {world(), problems[1], shared}};
  std::vector<Trial> trials;
  for (int turn = 0; turn < 8; ++turn) {
    trials.emplace_back(world(), plans[turn % 2], problems[turn % 2], kDirections[turn / 2 % 2], turn);
  }
  for (int turn = 0; turn < 8; ++turn) {
    if (is_last_rank()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    trials[turn].run(plans[turn % 2]);
  }
  for (const Trial& trial : trials) trial.expect_right();
}

// It passes only if the program then ends cleanly too.
TEST_P(AcrossProcesses, PlansAndArraysMayOutliveMpi) {
  const auto plan = std::make_shared<Plan>(world(), pencils(), options());
  const auto trial = std::make_shared<Trial>(world(), *plan, pencils(), Direction::forward);
  trial->run(*plan);
  trial->expect_right();
  keep_until_after_finalize(plan);
  keep_until_after_finalize(trial);
}

}  // namespace
}  // namespace wefft::test
