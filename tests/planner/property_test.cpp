// What holds for every plan, on thousands of seeded problems. No data moves, so each costs milliseconds.
#include <cmath>

#include "build_config.hpp"
#include "cli/inspect/program_json.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/verify/verifier.hpp"
#include "tests/planner/programs.hpp"
#include "tests/support/as_asked.hpp"
#include "tests/support/field.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

void expect_distributions_as_asked(const Problem& problem, const Programs& forward, const Programs& backward) {
  const Extents spectrum = source_shape(problem, Direction::backward);
  std::vector<Box> inputs;
  std::vector<Box> outputs;
  for (int rank = 0; rank < count(forward); ++rank) {
    const Box& input = inputs.emplace_back(source_box(forward[rank]));
    const Box& output = outputs.emplace_back(result_box(forward[rank]));
    EXPECT_EQ(source_box(backward[rank]), output);
    EXPECT_EQ(result_box(backward[rank]), input);
    for (int axis = 0; axis < count(spectrum); ++axis) {
      const bool as_input = problem.output_distribution == OutputDistribution::input;
      if (problem.whole_axis == axis) {
        EXPECT_EQ(output.extent[axis], spectrum[axis]);
      } else if (as_input && spectrum[axis] == problem.shape[axis]) {
        EXPECT_EQ(std::pair(output.lower[axis], output.extent[axis]), std::pair(input.lower[axis], input.extent[axis]));
      }
    }
  }
  expect_boxes_tile(inputs, problem.shape);
  expect_boxes_tile(outputs, spectrum);
}

// The verifier proves that data reaches the right places; this, that the right arithmetic meets it on the way.
void expect_right_arithmetic(const Problem& problem, const Program& program) {
  Extents lengths(problem.shape.size(), 1);
  for_each_body(program, [&](const Body& body) {
    std::vector<Transform> transforms;
    for (const BodyNode& node : body) std::ranges::copy(transforms_of({node}), std::back_inserter(transforms));
    for (const Transform& transform : transforms) {
      lengths.at(transform.dim - 1) *= transform.length;
      EXPECT_EQ(transform.factor ? transform.factor->whole : transform.length, problem.shape[transform.dim - 1]);
      EXPECT_EQ(transform.direction, program.direction);
    }
  });
  const std::vector<Kind> kinds = kinds_of(problem);
  double points = 1;
  for (int axis = 0; axis < count(kinds); ++axis) {
    if (kinds[axis] != Kind::none) points *= static_cast<double>(problem.shape[axis]);
    EXPECT_EQ(lengths[axis], kinds[axis] == Kind::none ? 1 : problem.shape[axis]) << "axis " << axis;
  }
  const Norm dividing = program.direction == Direction::forward ? Norm::forward : Norm::backward;
  const double divisor = problem.norm == Norm::ortho ? std::sqrt(points) : problem.norm == dividing ? points : 1;
  EXPECT_DOUBLE_EQ(scale_of(program), 1 / divisor);
}

void expect_sound_plan(const Problem& problem, const Machine& machine, const Choices& fixed) {
  const Blueprint blueprint = make_blueprint(problem, machine, fixed);
  const Programs both[] = {all_programs(blueprint, Direction::forward), all_programs(blueprint, Direction::backward)};
  expect_distributions_as_asked(problem, both[0], both[1]);
  Blueprint rebuilt = make_blueprint(problem, machine, parse_choices(to_json(blueprint.choices)));
  rebuilt.notes = blueprint.notes;  // it had nothing left to choose, so nothing to explain

  for (const Programs& programs : both) {
    const Program& last = programs.back();
    verify(programs);
    verify(last);
    expect_right_arithmetic(problem, last);
    EXPECT_EQ(to_json(rebuilt, make_program(rebuilt, last.direction, last.rank)), to_json(blueprint, last));
    EXPECT_TRUE(problem.overwrite_source || problem.in_place || !last.may_overwrite_source);
    for (const Program& program : programs) {
      expect_no_empty_message(program);
      expect_same_kernels(programs.front(), program);
      EXPECT_EQ(program.workspace_bytes, last.workspace_bytes);
    }
    constexpr Index kAlignment = 512;
    EXPECT_LE(last.workspace_bytes, 3 * last.largest_block_bytes + kAlignment);
  }
}

constexpr int kGroups = 8;
constexpr int kSeedsPerGroup = WEFFT_SANITIZE ? 15 : 400;

class RandomPlans : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(, RandomPlans, testing::Range(0, kGroups));

TEST_P(RandomPlans, AreSoundOnAllRanks) {
  for (int seed = GetParam(); seed < kGroups * kSeedsPerGroup && !HasFailure(); seed += kGroups) {
    Random random(seed);
    const Machine machine = random_machine(random);
    Problem problem = random_problem(random, machine.ranks, Index{1} << random.pick({8, 16, 34}));
    if (random.one_in(5)) problem.wire = random.pick({Wire::f32, Wire::bf16, Wire::scaled16});
    const Choices fixed = random_choices(random, problem, machine);
    SCOPED_TRACE(fmt::format("seed {}: {}; {}; {}", seed, describe(problem), describe(machine), to_json(fixed)));
    try {
      expect_sound_plan(problem, machine, fixed);
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

}  // namespace
}  // namespace wefft::test
