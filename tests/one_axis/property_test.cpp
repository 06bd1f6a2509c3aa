// Seeded random 1-D problems and pipelines. A test's number is its seed.
#include <fmt/core.h>

#include "cli/inspect/program_json.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/verify/verifier.hpp"
#include "runtime/plan/state.hpp"
#include "tests/pipelines/pipeline_trial.hpp"
#include "tests/planner/programs.hpp"
#include "tests/support/as_asked.hpp"
#include "tests/support/random_layouts.hpp"
#include "tests/support/random_problem.hpp"
#include "tests/support/random_storage.hpp"

namespace wefft::test {
namespace {

// Most of these lines can be folded.
Problem random_line(Random& random, int ranks, int longest_factor) {
  Problem problem{.shape = {Index{random.between(1, longest_factor)} * random.between(1, longest_factor)},
                  .kind = random.pick({c2c, r2c}),
                  .precision = random.pick({f32, f64}),
                  .batch = random.pick({1, 1, 2, 5}),
                  .norm = random.pick({Norm::backward, Norm::ortho, Norm::forward, Norm::none}),
                  .in_place = random.one_in(4),
                  .overwrite_source = random.one_in(4)};
  if (random.one_in(8)) problem.kind = random.pick({Kind::none, Kind::dct2, Kind::dst1, Kind::dct4, Kind::halfcomplex});
  if (random.one_in(10) && kinds_of(problem).front() != Kind::none) {
    problem.pad = random.pick({1.5, 2.0});
    problem.pad_in = random.pick({PadIn::spectrum, PadIn::real_space});
  }
  if (random.one_in(6)) {
    problem.input = random_storage(random, source_shape(problem, Direction::forward), problem.batch, ranks);
    problem.output = random_storage(random, source_shape(problem, Direction::backward), problem.batch, ranks);
  } else {
    problem.input.interleaved = random.one_in(5);
    problem.output.interleaved = random.one_in(5);
    if (random.one_in(8)) problem.output_distribution = OutputDistribution::input;
  }
  return problem;
}

Choices line_choices(Random& random, const Problem& problem, const Machine& machine) {
  Choices choices = random_choices(random, problem, machine);
  Choices folding = choices;
  folding.engines = {random.pick({Engine::automatic, Engine::cufft}), random.pick({Engine::automatic, Engine::cufft})};
  folding.orders.clear();
  const bool can_fold = make_blueprint(problem, {.ranks = machine.ranks}).choices.engines.size() == 2;
  return can_fold && random.one_in(4) ? folding : choices;
}

std::vector<Layout> layouts_of(const Blueprint& blueprint, Direction reader) {
  std::vector<Layout> layouts;
  for (int rank = 0; rank < blueprint.machine.ranks; ++rank) {
    layouts.push_back(detail::Access::layout(blueprint, reader, rank));
  }
  return layouts;
}

void expect_sound_line(const Problem& problem, const Machine& machine, const Choices& fixed) {
  const Blueprint blueprint = make_blueprint(problem, machine, fixed);
  Blueprint rebuilt = make_blueprint(problem, machine, parse_choices(to_json(blueprint.choices)));
  rebuilt.notes = blueprint.notes;
  for (Direction direction : kBothWays) {
    const Programs programs = all_programs(blueprint, direction);
    verify(programs);
    expect_same_kernels(programs.front(), programs.back());
    EXPECT_EQ(to_json(rebuilt, make_program(rebuilt, direction, 0)), to_json(blueprint, programs.front()));
    std::vector<Box> boxes;
    for (const Layout& layout : layouts_of(blueprint, direction)) boxes.push_back(layout.box());
    expect_boxes_tile(boxes, source_shape(problem, direction));
  }
}

TEST(RandomLines, PassTheVerifier) {
  for (int seed = 0; seed < (WEFFT_SANITIZE ? 20 : 200) && !HasFailure(); ++seed) {
    Random random(seed);
    const Machine machine = random_machine(random);
    Problem problem = random_line(random, machine.ranks, random.pick({12, 40, 1000, 40'000}));
    if (random.one_in(5)) problem.wire = random.pick({Wire::f32, Wire::bf16, Wire::scaled16});
    SCOPED_TRACE(fmt::format("seed {}: {}; {}", seed, describe(problem), describe(machine)));
    EXPECT_NO_THROW(expect_sound_line(problem, machine, line_choices(random, problem, machine)));
  }
}

// The verifier keeps a program within the bytes that its layouts ask for.
void expect_box_is_enough_room(const Problem& problem, const Machine& machine, const Choices& fixed) {
  const Blueprint blueprint = make_blueprint(problem, machine, fixed);
  for (Direction direction : directions_of(problem)) {
    const Programs programs = all_programs(blueprint, direction);
    verify(programs);
    const Direction opposite = direction == Direction::forward ? Direction::backward : Direction::forward;
    for (const Program& program : programs) {
      for (const auto& [reader, bytes] :
           {std::pair(direction, program.source_bytes), {opposite, program.target_bytes}}) {
        const Layout layout = detail::Access::layout(blueprint, reader, program.rank);
        EXPECT_EQ(bytes, layout.batch() * volume(layout.box()) * static_cast<Index>(layout.element_bytes()));
        EXPECT_EQ(layout.bytes(), bytes);
      }
    }
  }
}

TEST(RandomProblems, NeedNoRoomButTheirBoxes) {
  expect_box_is_enough_room({.shape = {4096}, .kind = r2c}, {.ranks = 4}, {});
  for (int seed = 0; seed < (WEFFT_SANITIZE ? 20 : 200) && !HasFailure(); ++seed) {
    Random random(seed);
    const Machine machine = random_machine(random);
    Problem problem = seed % 2 == 0
                          ? random_line(random, machine.ranks, 40)
                          : random_problem(random, kFamilies[seed / 2 % std::size(kFamilies)], machine.ranks, 2000);
    problem.in_place = false;
    for (Storage* storage : {&problem.input, &problem.output}) {
      storage->ghosts.clear();
      for (Block& block : storage->blocks) block = {block.box};
    }
    if (seed % 3 == 0 && problem.element_bytes == 0) problem = with_random_pipeline(random, problem);
    SCOPED_TRACE(fmt::format("seed {}: {}; {}", seed, describe(problem), describe(machine)));
    EXPECT_NO_THROW(expect_box_is_enough_room(problem, machine, random_choices(random, problem, machine)));
  }
}

TEST(RandomLines, HaveTheSameLayoutsInAPipeline) {
  for (int seed = 0; seed < (WEFFT_SANITIZE ? 15 : 150) && !HasFailure(); ++seed) {
    Random random(seed);
    const Machine machine = random_machine(random);
    Problem plain = random_line(random, machine.ranks, 40);
    Problem pipeline = plain;
    pipeline.pipeline = {Direction::forward, Operator{}};
    SCOPED_TRACE(fmt::format("seed {}: {}; {}", seed, describe(plain), describe(machine)));
    const Blueprint both[] = {make_blueprint(plain, machine), make_blueprint(pipeline, machine)};
    EXPECT_NO_THROW(verify(all_programs(both[1])));
    for (Direction reader : kBothWays) {
      const std::vector<Layout> layouts[] = {layouts_of(both[0], reader), layouts_of(both[1], reader)};
      for (int rank = 0; rank < machine.ranks; ++rank) {
        const Layout& expected = layouts[0][rank];
        const Layout& actual = layouts[1][rank];
        EXPECT_EQ(actual.box().extent, expected.box().extent);
        if (volume(expected.box()) == 0) continue;
        EXPECT_EQ(actual.box(), expected.box());
        EXPECT_TRUE(plain.batch == 1 || actual.batch_stride() == expected.batch_stride());
        EXPECT_EQ(actual.bytes(), expected.bytes());
      }
    }
  }
}

template <Device kDevice>
class RandomLine : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { skip_without(kDevice); }

  static void expect_right_for_seed() {
    Random random(GetParam());
    const int ranks = random.pick({1, 2, 3, 4, 4, 6, 8});
    Problem problem = random_line(random, ranks, kDevice == Device::gpu ? 64 : 24);
    if (GetParam() % 2 == 1) problem = with_random_pipeline(random, problem);
    const Context context = local_context(kDevice, ranks, {.machine = random_topology(random, ranks)});
    SCOPED_TRACE(fmt::format("{}; {}", describe(problem), context.machine()));
    const PlanOptions options{.choices =
                                  to_json(line_choices(random, problem, detail::Access::state(context)->machine))};
    SCOPED_TRACE(options.choices);
    EXPECT_NO_THROW(problem.pipeline.empty() ? expect_right(context, problem, options)
                                             : expect_right_pipeline(context, problem, options));
  }
};

using RandomLineOnCpu = RandomLine<Device::cpu>;
TEST_P(RandomLineOnCpu, IsRight) { expect_right_for_seed(); }
INSTANTIATE_TEST_SUITE_P(, RandomLineOnCpu, testing::Range(0, WEFFT_SANITIZE ? 4 : 24));

using RandomLineOnGpu = RandomLine<Device::gpu>;
TEST_P(RandomLineOnGpu, IsRight) { expect_right_for_seed(); }
INSTANTIATE_TEST_SUITE_P(, RandomLineOnGpu, testing::Range(0, 120));

}  // namespace
}  // namespace wefft::test
