// The spheres of one grid: how their modes are spread, and what their plans share.
#include "codegen/kernel_source.hpp"
#include "planner/model/cost.hpp"
#include "runtime/plan/state.hpp"
#include "tests/layouts/samples.hpp"
#include "tests/planner/programs.hpp"
#include "tests/support/random.hpp"

namespace wefft::test {
namespace {

Problem silicon(double cutoff = 25) {
  constexpr double kHalfCell = 5.131570667152971;
  return {
      .shape = {33, 33, 33},
      .batch = 4,
      .sphere = Sphere{.lattice = {{{0, kHalfCell, kHalfCell}, {kHalfCell, 0, kHalfCell}, {kHalfCell, kHalfCell, 0}}},
                       .cutoff = cutoff}};
}

std::vector<Index> modes_by_rank(const Problem& problem, int ranks) {
  const Blueprint blueprint = make_blueprint(problem, {ranks});
  std::vector<Index> counts;
  for (int rank = 0; rank < ranks; ++rank) {
    counts.push_back(count(detail::Access::layout(blueprint, Direction::backward, rank).wave_vectors()));
  }
  return counts;
}

TEST(Spheres, SiliconHasItsPublishedNumberOfPlaneWaves) {
  EXPECT_EQ(modes_by_rank(silicon(), 1), std::vector<Index>{1639});
  Problem half = silicon();
  half.kind = r2c;
  EXPECT_EQ(modes_by_rank(half, 1), std::vector<Index>{(1639 + 1) / 2});
}

TEST(Spheres, AreSpreadEvenly) {
  const auto [least, most] = std::ranges::minmax(modes_by_rank(silicon(), 7));
  EXPECT_LE(most - least, 7) << "which is half of the longest column";
}

TEST(Spheres, SkipEmptyColumnsAndPlanes) {
  const Program program = make_program(make_blueprint(silicon(), {}), Direction::backward, 0);
  const Cost cost = cost_of(program);
  EXPECT_EQ(cost.sweeps, 2) << "the planes stay on the chip";
  EXPECT_LT(cost.memory_bytes, 2.5 * static_cast<double>(program.target_bytes)) << "a whole transform moves 6 grids";
}

TEST(Spheres, AllKPointsHaveTheSameKernelsAndFitTheFirstWorkspace) {
  const auto texts = [](const Blueprint& blueprint) {
    std::vector<std::string> all;
    for (const KernelSource& source : generate_kernels(blueprint)) all.push_back(source.text);
    return all;
  };
  const auto bytes = [](const Blueprint& blueprint) { return static_cast<double>(blueprint.workspace_bytes()); };
  Random random(1);
  for (const Machine& machine : {Machine{}, Machine{4}, kOverNccl.machine(3)}) {
    for (double cutoff : {4.0, 25.0}) {
      Problem problem = silicon(cutoff);
      const Blueprint first = make_blueprint(problem, machine);
      for (int point = 0; point < (WEFFT_SANITIZE ? 2 : 25); ++point) {
        for (double& part : problem.sphere->k_point) part = random.signed_fraction() / 2;
        const Blueprint further = make_blueprint(problem, machine);
        ASSERT_EQ(texts(further), texts(first));
        ASSERT_LE(bytes(further), bytes(first) * first.headroom);
      }
    }
  }
}

class KPoints : public BackendTest {};
WEFFT_TEST_ON(kEachDevice, KPoints);

TEST_P(KPoints, ShareKernelsAndAWorkspaceThatOutliveTheFirstPlan) {
  const Context context = make_context(kSampleRanks);
  Problem problem = sample_sphere();
  std::optional<Plan> first(std::in_place, context, problem);
  const auto kernels = detail::Access::state(*first)->kernels;
  problem.sphere->k_point = {-0.3, 0.1, 0.4};
  Plan further(context, problem, {.workspace = first->workspace()});
  EXPECT_NE(further.output_layout().wave_vectors(), first->output_layout().wave_vectors());
  EXPECT_EQ(detail::Access::state(further)->kernels, kernels);
  first.reset();
  expect_right(context, further, problem);
}

}  // namespace
}  // namespace wefft::test
