// The suite `shapes` of `wefft bench`, and the filter that picks its groups. No test looks at how long anything takes.
#include "bench/suites/shapes_suite.hpp"

#include <set>

#include "bench/harness/filter.hpp"
#include "bench/harness/measure.hpp"
#include "bench/harness/paced_link.hpp"
#include "bench/suites/job_suites.hpp"
#include "build_config.hpp"
#include "runtime/plan/state.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"

namespace wefft::test {
namespace {

TEST(BenchFilter, KeepsANameWithAnyOfItsAlternatives) {
  EXPECT_TRUE(bench::passes_filter("small: 32x32", ""));
  EXPECT_TRUE(bench::passes_filter("small: 32x32", "32x"));
  EXPECT_TRUE(bench::passes_filter("small: 32x32", "lines|planes|small"));
  EXPECT_FALSE(bench::passes_filter("small: 32x32", "lines|planes"));
}

TEST(ShapesSuite, AGroupsNamePicksThatGroupAlone) {
  const std::vector<bench::Case> cases = bench::shapes_suite();
  std::set<std::string> names;
  for (const bench::Case& one : cases) {
    const std::string name = one.name(Direction::backward);
    EXPECT_TRUE(names.insert(name).second) << name;
    EXPECT_EQ(one.mean_name(Direction::backward), one.group + ", backward");
    for (const bench::Case& other : cases)
      EXPECT_EQ(bench::passes_filter(name, other.group), other.group == one.group) << name;
  }
  EXPECT_TRUE(names.contains("awkward: 421x421 r2c f32, batch 256 on 1, backward"));
  EXPECT_TRUE(names.contains("pencils: 257x257x257 c2c f32 on 2x4, backward"));
}

TEST(ShapesSuite, EveryCaseCanBePlanned) {
  for (const bench::Case& one : bench::shapes_suite())
    EXPECT_NO_THROW(bench::blueprint_of(one, {one.ranks})) << one.name(Direction::forward);
}

class ReplayedRow : public ShellTest {
 protected:
  void SetUp() override { skip_without(Device::cpu); }
};

TEST_F(ReplayedRow, IsCheckedAgainstTheBaseline) {
  const Context context = Context::cpu();
  const Problem problem{.shape = {6, 8}, .kind = r2c, .batch = 3};
  const bench::Reference reference(context, problem, true);
  Plan plan(context, problem, {.engine = Engine::cufft, .effort = Effort::estimate});
  bench::Trial trial(context, plan, reference);
  for (Direction direction : {Direction::forward, Direction::backward}) {
    const bench::Row row = trial.measure("replayed", direction, bench::Launch::replayed);
    EXPECT_TRUE(row.is_right()) << row.error;
    EXPECT_GT(row.ms, 0);
  }
}

class GpuShapesSuite : public ShellTest {
 protected:
  void SetUp() override { skip_without(Device::gpu); }
};

TEST_F(GpuShapesSuite, SummarisesEachDirectionOfAGroup) {
  const Outcome outcome = shell("wefft bench --suite shapes --filter 'latency: 32x|latency: 256x'");
  EXPECT_TRUE(succeeds(outcome));
  EXPECT_EQ(occurrences(outcome.out, "latency, forward: geometric mean"), 1) << outcome;
  EXPECT_EQ(occurrences(outcome.out, "latency, backward: geometric mean"), 1) << outcome;
  EXPECT_EQ(occurrences(outcome.out, "of 2 ratios"), 2) << outcome;
}

TEST(EmulatedLink, PacesOnlyTheKernelsThatStoreIntoPeers) {
  skip_without(Device::cpu);
  const Context context = Context::cpu(2);
  bench::pace_links(context, 1e6);
  const detail::ContextState& state = *detail::Access::state(context);
  const Program program =
      make_program(make_blueprint({.shape = {8, 16, 64}}, state.machine, {.chunks = 2}), Direction::forward, 0);
  std::string paced;
  for (const Step& step : program.steps) {
    const KernelSource source = generate_kernel(step, state.wrap_blocks(program, step));
    EXPECT_EQ(source.text.find("Paced<") != std::string::npos, leaves_room(step)) << step.label;
    EXPECT_EQ(generate_kernel(step).text.find("Paced"), std::string::npos);
    if (leaves_room(step) && paced.empty() && WEFFT_HAVE_CUDA) paced = make_nvrtc_compiler(90)->compile(source);
  }
  EXPECT_EQ(paced.empty(), !WEFFT_HAVE_CUDA);
}

}  // namespace
}  // namespace wefft::test
