// Layouts between processes, each of which knows only its own blocks and wave vectors.
#include <fmt/format.h>

#include "planner/problem/names.hpp"
#include "tests/runtime/mpi/mpi_test.hpp"
#include "tests/runtime/mpi/transports.hpp"
#include "tests/support/as_asked.hpp"
#include "tests/support/random_layouts.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

class OwnLayouts : public MpiTest {
 protected:
  static void expect_right_from_own_part(const Context& context, const Problem& problem, Transport transport) {
    SCOPED_TRACE(fmt::format("{} over {}", describe(problem), name_of(transport)));
    Plan plan(context, own_part(problem, rank()), options(transport));
    expect_same_on_all_ranks(plan.choices());
    Layouts inputs;
    Layouts outputs;
    for (int other = 0; other < ranks(); ++other) {
      inputs.push_back(plan.input_layout(other));
      outputs.push_back(plan.output_layout(other));
    }
    expect_layouts_as_asked(problem, Direction::forward, inputs);
    expect_layouts_as_asked(problem, Direction::backward, outputs);
    expect_right(context, plan, problem);
  }

  // The host's compiler is slow, so on the CPU all transports take the same problem, and share some of its kernels.
  static void expect_right_on_each_transport(Family family) {
    std::vector transports{Transport::peer, Transport::mpi, best_mix()};
    if (has_nccl()) transports.push_back(Transport::nccl);
    Random random(900 + static_cast<int>(family));
    Problem problem;
    for (Transport transport : transports) {
      if (on_gpu() || problem.shape.empty()) problem = with_own_lists(random, family);
      expect_right_from_own_part(transport == best_mix() ? world(even_nodes(ranks())) : world(), problem, transport);
    }
  }

  static Problem with_own_lists(Random& random, Family family) {
    for (;;) {
      Problem problem = random_problem(random, family, ranks(), 4'000);
      const bool lists_output = problem.sphere ? !problem.sphere->wave_vectors.empty() : !problem.output.blocks.empty();
      if (problem.shape.size() <= 3 && !problem.input.blocks.empty() && lists_output) return problem;
    }
  }

  static void expect_one_refusal(const Problem& own, std::initializer_list<std::string_view> phrases) {
    const testing::AssertionResult outcome = throws<BadRequest>([&] { Plan(world(), own); }, phrases);
    EXPECT_TRUE(outcome);
    expect_same_on_all_ranks(outcome.message());
  }

  // Each rank has two rows, unless it is the last.
  static Problem rows_with_last(const Box& last) {
    const Box own = is_last_rank() ? last : Box{{2 * rank(), 0}, {2, 5}};
    return {.shape = {2 * ranks(), 5}, .input = {.blocks = {{.box = own}}}};
  }
};
WEFFT_TEST_ON(kEachDevice, OwnLayouts);

TEST_P(OwnLayouts, Storage) { expect_right_on_each_transport(Family::storage); }
TEST_P(OwnLayouts, Reshape) { expect_right_on_each_transport(Family::reshape); }
TEST_P(OwnLayouts, Sphere) { expect_right_on_each_transport(Family::sphere); }

TEST_P(OwnLayouts, Mixed) {
  if (WEFFT_SANITIZE) GTEST_SKIP() << "the other families cover its code, and kernels compile slowly here";
  expect_right_on_each_transport(Family::mixed);
}

TEST_P(OwnLayouts, BadBoxesAreOneErrorOnAllRanks) {
  const int row = 2 * (ranks() - 1);
  const std::string last = std::to_string(ranks() - 1);
  expect_one_refusal(rows_with_last({{row - 1, 0}, {3, 5}}), {"overlap", "of rank " + last});
  expect_one_refusal(rows_with_last({{row + 1, 0}, {1, 5}}), {"gap", "of rank " + last});
  expect_one_refusal(rows_with_last({{row, 0}, {3, 5}}), {"outside", "of rank " + last});
  expect_one_refusal(rows_with_last({{row}, {2}}), {"rank " + last});
  expect_right(world(), pencils());
}

TEST_P(OwnLayouts, AWaveVectorOnTwoRanksIsOneErrorOnAllRanks) {
  const WaveVector own{is_last_rank() ? 0 : rank(), -1, 2};
  expect_one_refusal({.shape = {16, 5, 5}, .sphere = wefft::Sphere{.wave_vectors = {{own}}}}, {"-1"});
}

}  // namespace
}  // namespace wefft::test
