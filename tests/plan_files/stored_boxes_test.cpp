// A stored plan file keeps the boxes that it had when it was written.
#include "codegen/files.hpp"
#include "codegen/plan_file.hpp"
#include "planner/verify/verifier.hpp"
#include "runtime/plan/state.hpp"
#include "tests/planner/programs.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {
namespace {

void expect_last_ranks_result(const char* name, int version, const Box& box) {
  SCOPED_TRACE(name);
  const PlanFile stored = parse_plan_file(read_file(this_program().parent_path() / name), name);
  EXPECT_EQ(stored.format_version, version);
  for (const PlanFile& file : {stored, parse_plan_file(to_bytes(stored), "its copy")}) {
    for (const PlanFile::Target& target : file.targets) {
      const Blueprint blueprint = file.plan(target, file.machine_of(target));
      EXPECT_NO_THROW(verify(all_programs(blueprint)));
      EXPECT_EQ(detail::Access::layout(blueprint, Direction::backward, file.ranks() - 1).box(), box);
    }
  }
}

TEST(StoredBoxes, OfVersion1FollowTheInputsBoxes) {
  expect_last_ranks_result("version-1-reshape.plan", 1, {{0, 4}, {8, 4}});
  expect_last_ranks_result("version-1-named-grid.plan", 1, {{0, 3, 0}, {4, 1, 4}});
}

// Its choices are for a line that one rank transformed.
TEST(StoredBoxes, OfAPipelineOnALineOutlastItsFolding) {
  expect_last_ranks_result("version-1-line-pipeline.plan", 1, {{18}, {18}});
}

TEST(StoredBoxes, OfVersion2FollowTheDecomposition) {
  expect_last_ranks_result("version-2-reshape.plan", 2, {{4, 0}, {4, 8}});
}

}  // namespace
}  // namespace wefft::test
