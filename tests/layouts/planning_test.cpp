// What holds for every plan of each family, on many more seeds than can be run. No data moves.
#include "build_config.hpp"
#include "cli/inspect/program_json.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/problem_json.hpp"
#include "planner/verify/verifier.hpp"
#include "runtime/plan/state.hpp"
#include "tests/planner/programs.hpp"
#include "tests/support/as_asked.hpp"
#include "tests/support/random_layouts.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

void expect_sound_plan(const Problem& problem, const Machine& machine, const Choices& fixed) {
  const Blueprint blueprint = make_blueprint(problem, machine, fixed);
  // The plan is rebuilt as a plan file or a saved tuning would give it back.
  Blueprint rebuilt = make_blueprint(parse_problem(to_json(problem), "the problem"), machine,
                                     parse_choices(to_json(blueprint.choices)));
  rebuilt.notes = blueprint.notes;

  for (Direction direction : kBothWays) {
    std::vector<Layout> layouts;
    for (int rank = 0; rank < machine.ranks; ++rank)
      layouts.push_back(detail::Access::layout(blueprint, direction, rank));
    expect_layouts_as_asked(problem, direction, layouts);

    const Programs programs = all_programs(blueprint, direction);
    const Program& last = programs.back();
    verify(programs);
    verify(last);
    EXPECT_EQ(to_json(rebuilt, make_program(rebuilt, direction, last.rank)), to_json(blueprint, last));
    EXPECT_TRUE(problem.overwrite_source || problem.in_place || !last.may_overwrite_source);
    for (const Program& program : programs) {
      expect_no_empty_message(program);
      expect_same_kernels(programs.front(), program);
      EXPECT_EQ(program.workspace_bytes, last.workspace_bytes);
    }
  }
}

class RandomLayoutPlans : public testing::TestWithParam<Family> {};
INSTANTIATE_TEST_SUITE_P(, RandomLayoutPlans, testing::ValuesIn(kFamilies), testing::PrintToStringParamName());

TEST_P(RandomLayoutPlans, AreSoundOnAllRanks) {
  for (int seed = 0; seed < (WEFFT_SANITIZE ? 10 : 300) && !HasFailure(); ++seed) {
    Random random(seed * std::size(kFamilies) + static_cast<int>(GetParam()));
    const Machine machine = random_machine(random);
    Problem problem = random_problem(random, GetParam(), machine.ranks, Index{1} << random.pick({8, 16, 34}));
    if (problem.element_bytes == 0 && random.one_in(5))
      problem.wire = random.pick({Wire::f32, Wire::bf16, Wire::scaled16});
    SCOPED_TRACE(fmt::format("seed {}: {}; {}", seed, describe(problem), describe(machine)));
    try {
      const Choices fixed = random_choices(random, problem, machine);
      SCOPED_TRACE(to_json(fixed));
      EXPECT_NO_THROW(expect_sound_plan(problem, machine, fixed));
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

}  // namespace
}  // namespace wefft::test
