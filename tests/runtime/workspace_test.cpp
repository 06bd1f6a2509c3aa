// Workspaces that the caller supplies, or that plans share.
#include <algorithm>

#include "tests/runtime/common.hpp"

namespace wefft::test {
namespace {

class Workspaces : public BackendTest {
 protected:
  static PlanOptions with(const Workspace& workspace) { return {.engine = GetParam().engine, .workspace = workspace}; }
};
WEFFT_TEST_ON(kEachDeviceAndEngine, Workspaces);

TEST_P(Workspaces, TheReportedSizeOfTheCallersMemoryIsEnough) {
  const Context context = make_context(4);
  const std::size_t bytes = Plan::workspace_bytes_for(context, uneven_pencils(), options());
  GuardedArray memory(context, std::vector<std::size_t>(4, bytes));
  const std::vector<Bytes> unused = memory.contents();
  const Workspace workspace(context, {memory.data(0), memory.data(1), memory.data(2), memory.data(3)}, bytes);
  Plan plan(context, uneven_pencils(), with(workspace));

  expect_right(context, plan, uneven_pencils());
  EXPECT_TRUE(memory.contents() != unused) << "the plan has ignored the workspace";
  EXPECT_TRUE(memory.guards_are_intact());
}

// Other users may leave anything in a workspace, so not even the counters of a plane kernel can live there.
TEST_P(Workspaces, NothingInThemOutlivesAnExecution) {
  const Context context = make_context(2);
  PlanOptions fused = options();
  fused.choices = R"({"plane_lead": 2})";
  const std::size_t bytes = Plan::workspace_bytes_for(context, small_slabs(), fused);
  GuardedArray memory(context, {bytes, bytes});
  fused.workspace = Workspace(context, {memory.data(0), memory.data(1)}, bytes);
  Plan plan(context, small_slabs(), fused);
  for (int seed : {1, 2}) {
    memory.fill_with_nan();
    expect_right(context, plan, small_slabs(), seed);
  }
}

TEST_P(Workspaces, TwoPlansTakeTurnsInOne) {
  const Context context = make_context(4);
  const Problem problems[] = {uneven_pencils(), small_slabs()};
  const Workspace shared(context, std::max(Plan::workspace_bytes_for(context, problems[0], options()),
                                           Plan::workspace_bytes_for(context, problems[1], options())));
  Plan plans[] = {{context, problems[0], with(shared)}, {context, problems[1], with(shared)}};
  std::vector<Trial> trials;
  for (int turn = 0; turn < 8; ++turn) {
    trials.emplace_back(context, plans[turn % 2], problems[turn % 2], kDirections[turn / 2 % 2], turn);
  }
  for (int turn = 0; turn < 8; ++turn) trials[turn].run(plans[turn % 2]);
  for (const Trial& trial : trials) trial.expect_right();
}

TEST_P(Workspaces, OutliveThePlanThatMadeThem) {
  const Context context = make_context(4);
  const Workspace inherited = Plan(context, uneven_pencils(), options()).workspace();
  EXPECT_EQ(inherited.bytes(), Plan::workspace_bytes_for(context, uneven_pencils(), options()));
  expect_right(context, uneven_pencils(), with(inherited));
}

TEST_P(Workspaces, OneThatIsTooSmallIsRefusedWithTheBytesNeeded) {
  const Context context = make_context(4);
  const std::size_t needed = Plan::workspace_bytes_for(context, uneven_pencils(), options());
  const Workspace small(context, needed - 1);
  EXPECT_TRUE(
      throws<BadRequest>([&] { return Plan(context, uneven_pencils(), with(small)); }, {std::to_string(needed)}));
}

TEST_P(Workspaces, MustMatchTheContext) {
  const Context context = make_context(4);
  GuardedArray memory(context, std::vector<std::size_t>(4, 256));
  EXPECT_TRUE(throws<BadRequest>([&] { return Workspace(context, {memory.data(0)}, 256); }));
  EXPECT_TRUE(throws<BadRequest>([&] { return Workspace(context, std::vector<void*>(4), 256); }));
  const Workspace foreign(make_context(2), 1 << 20);
  EXPECT_TRUE(throws<BadRequest>([&] { return Plan(context, uneven_pencils(), with(foreign)); }, {"context"}));
}

}  // namespace
}  // namespace wefft::test
