// What pipelines cost, what the planner says about them, and what it refuses.
#include <algorithm>

#include "planner/model/cost.hpp"
#include "planner/problem/problem_json.hpp"
#include "tests/pipelines/pipeline_trial.hpp"
#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

constexpr Direction kForward = Direction::forward;
constexpr Direction kBackward = Direction::backward;

Program first_program(const Problem& problem, int ranks, const Choices& choices = {}) {
  return make_program(make_blueprint(problem, {.ranks = ranks}, choices), kForward, 0);
}

bool has_note(const Problem& problem, std::string_view phrase, const Choices& choices = {}) {
  return std::ranges::any_of(make_blueprint(problem, {}, choices).notes,
                             [&](const std::string& note) { return note.find(phrase) != std::string::npos; });
}

Problem dealiased_product(Index side, int inputs, int outputs) {
  return {.shape = {side, side, side},
          .kind = r2c,
          .pad = 1.5,
          .pipeline = {kBackward, Operator{.inputs = inputs, .outputs = outputs}, kForward}};
}

TEST(PipelineCosts, ARoundTripOnPencilsTakesFiveSweeps) {
  const Problem problem = convolution({.shape = {512, 512, 512}, .kind = r2c, .decomposition = {2, 4}});
  const Cost cost = cost_of(first_program(problem, 8));
  EXPECT_EQ(cost.sweeps, 5);
  EXPECT_EQ(cost.exchanges, 4);
  EXPECT_EQ(cost_of(first_program(problem, 8, {.fusion = false})).sweeps, 7);
}

TEST(PipelineCosts, OperatorsAtTheEndsJoinTheFirstAndTheLastKernel) {
  Problem problem = dealiased_product(64, 6, 3);
  problem.pipeline.insert(problem.pipeline.begin(), Operator{.name = "curl", .inputs = 3, .outputs = 6});
  problem.pipeline.emplace_back(Operator{.name = "project", .inputs = 3, .outputs = 3});
  for (int ranks : {1, 4}) EXPECT_EQ(cost_of(first_program(problem, ranks)).sweeps, 5);
}

TEST(PipelineCosts, SlicesKeepTheWorkspaceBelowThePaddedFields) {
  const Problem problem = dealiased_product(256, 6, 3);
  constexpr Index kPaddedFields = 6LL * 384 * 384 * 384 * 8;
  EXPECT_LE(first_program(problem, 1).workspace_bytes, kPaddedFields / 2);
  EXPECT_GT(first_program(problem, 1, {.slices = 1}).workspace_bytes, kPaddedFields / 2);
}

TEST(PipelineCosts, BesideCufftAnOperatorIsTheCopyKernel) {
  const Choices library{.transport = Transport::copy, .engines = {Engine::cufft}};
  const auto kernels = [&](const Problem& problem, Direction direction) {
    return std::ranges::count_if(make_program(make_blueprint(problem, {.ranks = 4}, library), direction, 0).steps,
                                 [](const Step& step) { return std::holds_alternative<KernelStep>(step.work); });
  };
  Problem problem{.shape = {32, 32, 32}, .norm = Norm::none, .decomposition = slab, .input = {.ghosts = {1}}};
  const auto copies = kernels(problem, kForward);
  problem.pipeline = {Operator{}, kForward};
  EXPECT_EQ(kernels(problem, kForward), copies);
}

TEST(PipelineNotes, SayWhyAnOperatorHasItsOwnKernel) {
  EXPECT_FALSE(has_note(dealiased_product(256, 6, 3), "not in a transform's kernel"));
  Problem many = dealiased_product(16, 40, 1);
  many.shape.back() = 8192;
  EXPECT_TRUE(has_note(many, "of shared memory, and a block has"));
  EXPECT_TRUE(has_note(convolution({.shape = {30011, 4, 4}}), "too long for one block"));
  EXPECT_FALSE(has_note(convolution({.shape = {131, 131, 131}}), "not in a transform's kernel"));
}

TEST(PipelineProblems, KeepTheirTextThroughJson) {
  const Operator user{.name = "odd",
                      .body = "// \"quotes\", \\ and {braces} \xc3\xa9\n\tout[0] *= c.a;",
                      .declarations = "struct C { double a; };",
                      .ports = {{.name = "c", .type = PortType::structure, .type_name = "C", .bytes = 8},
                                {.name = "nu", .value = 0.1},
                                {"t", Role::table, PortType::complex, 2, 1}}};
  const Problem problem{.shape = {4, 4}, .pipeline = {kForward, user, kBackward}};
  EXPECT_EQ(parse_problem(to_json(problem), "the text").pipeline, problem.pipeline);
}

testing::AssertionResult refuses(std::vector<PipelineStage> stages, std::initializer_list<std::string_view> phrases) {
  const Problem problem{.shape = {8, 8, 8}, .kind = {c2c, Kind::none, r2c}, .pipeline = std::move(stages)};
  return throws<BadRequest>([&] { make_blueprint(problem, {}); }, phrases);
}

Operator with_port(Port port) { return {.ports = {std::move(port)}}; }

TEST(PipelineRefusals, StagesMustFitTogether) {
  EXPECT_TRUE(refuses({kForward, Operator{}, kForward}, {"stage 2", "alternate"}));
  EXPECT_TRUE(refuses({Operator{.outputs = 3}, Operator{.name = "b", .inputs = 2}}, {"'b'", "takes 2", "gives 3"}));
  EXPECT_TRUE(refuses({kForward, Operator{.space = Space::real}}, {"works in real space"}));
  EXPECT_TRUE(refuses({Operator{.outputs = 0}}, {"no result"}));
  EXPECT_TRUE(refuses({Operator{.outputs = 0, .ports = {{"s", Role::sum}}}, kForward}, {"stage 1", "no fields"}));
  EXPECT_TRUE(refuses({Operator{.line_axis = 0}}, {"axis 0", "kind none"}));
  EXPECT_TRUE(refuses({Operator{.line_axis = 3}}, {"axis 3"}));
}

TEST(PipelineRefusals, OnlyMatchingPortsShareAName) {
  const auto both = [](Port first, Port second) {
    return std::vector<PipelineStage>{Operator{.ports = {first}}, Operator{.ports = {second}}};
  };
  EXPECT_TRUE(refuses(both({"s", Role::max}, {"s", Role::max}), {"'s'", "share a name"}));
  EXPECT_TRUE(refuses(both({"s", Role::rank_sum}, {"s", Role::device_value}), {"share a name"}));
  EXPECT_TRUE(refuses(both({"s", Role::state}, {"s", Role::field, PortType::complex}), {"alike"}));
  EXPECT_TRUE(refuses({Operator{.ports = {{"s", Role::state}}}, kForward, Operator{.ports = {{"s", Role::field}}}},
                      {"other space"}));
}

TEST(PipelineRefusals, LengthsHaveRules) {
  EXPECT_TRUE(refuses({Operator{.ports = {{.name = "s", .role = Role::sum, .length = 4097}}}}, {"4096", "4097"}));
  EXPECT_TRUE(refuses({Operator{.ports = {{.name = "s", .role = Role::table, .length = -1}}}}, {"operator_of"}));
  EXPECT_TRUE(refuses({Operator{.ports = {{.name = "s", .role = Role::field, .length = 2}}}}, {"only a table"}));
  EXPECT_TRUE(refuses({Operator{.ports = {{"s", Role::max, PortType::complex}}}}, {"no order"}));
}

TEST(PipelineRefusals, HalosStandAtTheEnds) {
  EXPECT_TRUE(refuses({Operator{}, Ghosts::add}, {"stage 1", "first"}));
  EXPECT_TRUE(refuses({Ghosts::fill, Operator{}}, {"stage 0", "last"}));
  EXPECT_TRUE(refuses({Ghosts::add, Operator{}}, {"overwrite_source"}));
  EXPECT_TRUE(refuses({Operator{}, Ghosts::fill}, {"no ghosts"}));
}

TEST(PipelineKernels, StayFusedAtProductionSizes) {
  const Operator widen{.name = "widen", .inputs = 3, .outputs = 6};
  const Operator narrow{.name = "narrow", .inputs = 6, .outputs = 3};
  for (const auto& [side, ranks] : {std::pair<Index, int>{512, 1}, {1024, 8}, {2048, 64}}) {
    const Problem stage{
        .shape = {side, side, side},
        .kind = r2c,
        .pad = 1.5,
        .pipeline = {widen, Direction::backward, narrow, kForward, Operator{.inputs = 3, .outputs = 3}}};
    EXPECT_EQ(cost_of(make_program(make_blueprint(stage, Machine{ranks}), kForward, 0)).sweeps, 5) << side;
  }
}

TEST(PipelineReductions, ShareOneExchangeAndLeaveTheKernelToBeSliced) {
  const Operator reduce{.inputs = 3, .outputs = 3, .ports = {{"a", Role::sum}, {"b", Role::max}, {"c", Role::min}}};
  const Problem problem{.shape = {32, 32, 32},
                        .kind = r2c,
                        .decomposition = slab,
                        .pad = 1.5,
                        .pipeline = {Direction::backward, reduce, kForward}};
  const auto steps_on = [&](const Machine& machine) {
    return make_program(make_blueprint(problem, machine, {.slices = 4}), kForward, 0).steps;
  };
  const auto exchanges_shares = [](const Step& step) { return step.totals_sum && step.is_exchange(); };
  EXPECT_EQ(std::ranges::count_if(steps_on(kOverNccl.machine(2)), exchanges_shares), 1);
  EXPECT_EQ(std::ranges::count(steps_on(Machine{2}), "c2r axis 2 then apply then r2c axis 2", &Step::label), 4);
}

TEST(PipelineRefusals, NamesAreIdentifiers) {
  for (const char* name : {"", "2x", "a b", "a\"\n#error", "../up"}) {
    EXPECT_TRUE(refuses({Operator{.name = name}}, {"identifier"})) << name;
    EXPECT_TRUE(refuses({with_port({name})}, {"identifier"})) << name;
  }
  EXPECT_TRUE(refuses({with_port({"out"})}, {"'out'", "choose another"}));
  EXPECT_TRUE(refuses({with_port({"long"})}, {"'long'", "keyword"}));
  EXPECT_TRUE(refuses({Operator{.ports = {{"a"}, {"a"}}}}, {"two ports named 'a'"}));
  EXPECT_TRUE(refuses({Operator{.body = "// caf\xe9"}}, {"UTF-8"}));
}

TEST(PipelineRefusals, PortsMustMakeSense) {
  EXPECT_TRUE(refuses({with_port({"t", Role::table, PortType::real, 1, 3})}, {"'t'", "axes are 0 to 2"}));
  EXPECT_TRUE(refuses({with_port({"f", Role::field, PortType::integer})}, {"real or complex"}));
  EXPECT_TRUE(refuses({with_port({"s", Role::scratch})}, {"only a line operator"}));
  EXPECT_TRUE(refuses({with_port({.name = "p", .count = 2})}, {"structure"}));
  EXPECT_TRUE(refuses({with_port({.name = "n", .type = PortType::integer, .value = 0.5})}, {"0.5"}));
  EXPECT_TRUE(refuses({with_port({"s", Role::sum}), with_port({"s", Role::sum})}, {"'s'", "share a name"}));
  EXPECT_TRUE(refuses({with_port({"f", Role::field}), kForward, with_port({"f", Role::field})}, {"other space"}));
}

TEST(PipelineRefusals, ALineOperatorsFieldsNeedTheAxisWhole) {
  const Operator solve{.ports = {{"f", Role::field}}, .line_axis = 1};
  Problem problem{
      .shape = {8, 8, 8}, .kind = {c2c, Kind::none, r2c}, .decomposition = {1, 2}, .pipeline = {solve, kForward}};
  EXPECT_TRUE(throws<BadRequest>([&] { first_program(problem, 2); }, {"real space", "decomposition"}));
  problem.pipeline = {kForward, solve};
  EXPECT_TRUE(throws<BadRequest>([&] { first_program(problem, 2); }, {"spectral space", "whole_axis"}));
  problem.whole_axis = 1;
  EXPECT_NO_THROW(first_program(problem, 2));
}

TEST(PipelineRefusals, LimitsAreStated) {
  EXPECT_TRUE(refuses(std::vector<PipelineStage>(33, Operator{}), {"33 stages", "limit is 32"}));
  EXPECT_TRUE(refuses({Operator{.outputs = 65}}, {"0 to 64"}));
  EXPECT_TRUE(refuses({with_port({"s", Role::sum, PortType::complex, 33})}, {"66 sums"}));
  EXPECT_TRUE(
      refuses({with_port({.name = "c", .type = PortType::structure, .type_name = "C", .bytes = 4096})}, {"2048"}));
  const Problem long_lines{.shape = {4, 40'000}, .kind = {c2c, Kind::none}, .pipeline = {Operator{.line_axis = 1}}};
  EXPECT_TRUE(throws<Unsupported>([&] { make_blueprint(long_lines, {}); }, {"shared memory"}));
  EXPECT_TRUE(throws<BadRequest>([] { make_blueprint(dealiased_product(8, 1, 1), {}, {.slices = 0}); }, {"1 to 256"}));
}

}  // namespace
}  // namespace wefft::test
