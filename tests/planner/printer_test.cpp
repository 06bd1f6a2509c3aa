// A program as pseudocode, Graphviz and JSON. Only the JSON keys are a promise, so the rest checks for facts.
#include "planner/print/program_printer.hpp"

#include <nlohmann/json.hpp>

#include "cli/inspect/program_json.hpp"
#include "planner/problem/choices_json.hpp"
#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

int occurrences(std::string_view text, std::string_view phrase) {
  int found = 0;
  for (std::size_t at = text.find(phrase); at != std::string_view::npos; at = text.find(phrase, at + 1)) ++found;
  return found;
}

// It has kernels, a library step and exchanges.
Blueprint mixed_engines() {
  const Problem problem{.shape = {kPrimeBeyondBlocks, 7, 6}, .kind = r2c, .decomposition = {2, 2}};
  return make_blueprint(problem, kOverNccl.machine(4),
                        {.engines = {Engine::cufft, Engine::generated, Engine::generated}, .chunks = 1});
}

TEST(Printer, ShowsTheProblemAndEachStep) {
  const Blueprint blueprint = mixed_engines();
  const Program program = make_program(blueprint, Direction::forward, 3);
  const std::string text = to_pseudocode(blueprint, program);
  for (const char* fact :
       {"30011x7x6 r2c f64", "rank 3 of 4", "2x2", "[15006:30011, 4:7, 0:6]", "cufft fft axis 0", "sweeps"}) {
    EXPECT_GE(occurrences(text, fact), 1) << fact << " is not in:\n" << text;
  }
  for (const Step& step : program.steps) EXPECT_GE(occurrences(text, step.label), 1) << step.label;
}

TEST(Printer, StaysShortWithThousandsOfPeers) {
  const Blueprint blueprint = make_blueprint({.shape = {2048, 2048, 2048}, .decomposition = slab}, {.ranks = 2048});
  EXPECT_LT(to_pseudocode(blueprint, make_program(blueprint, Direction::forward, 0)).size(), 4000U);
}

TEST(Printer, SaysThatAnEmptyRankDoesNothing) {
  const Blueprint blueprint = make_blueprint({.shape = {2, 2}}, {.ranks = 3});
  EXPECT_GE(occurrences(to_pseudocode(blueprint, make_program(blueprint, Direction::forward, 2)), "nothing"), 1);
}

TEST(Graphviz, ChainsValuesAndSteps) {
  const Program program = make_program(mixed_engines(), Direction::backward, 0);
  const std::string text = to_graphviz(program);
  EXPECT_TRUE(text.starts_with("digraph") && text.ends_with("}\n")) << text;
  EXPECT_EQ(occurrences(text, "\""), 2 * occurrences(text, "=\"")) << "a quotation mark ends a label early";
  EXPECT_EQ(occurrences(text, "label="), count(program.values) + count(program.steps));
  for (int step = 0; step < count(program.steps); ++step) {
    EXPECT_GE(occurrences(text, fmt::format("-> step{};", step)), 1);
    EXPECT_GE(occurrences(text, fmt::format("step{} ->", step)), 1);
  }
}

TEST(ProgramJson, HasThePromisedKeysInBothDirections) {
  const Blueprint blueprint =
      make_blueprint({.shape = {5, 7, 6}, .kind = r2c, .batch = 2, .decomposition = {2, 2}}, {.ranks = 4});
  for (Direction direction : kBothWays) {
    const Program program = make_program(blueprint, direction, 3);
    const auto json = nlohmann::json::parse(to_json(blueprint, program));
    EXPECT_EQ(json.at("sweeps").dump(), "3");
    EXPECT_EQ(json.at("exchanges").dump(), "2");
    EXPECT_EQ(json.at("workspace_bytes").dump(), std::to_string(program.workspace_bytes));
    EXPECT_EQ(json.at("input_box").dump(), R"({"extent":[2,3,6],"lower":[3,4,0]})");
    EXPECT_EQ(json.at("output_box").dump(), R"({"extent":[5,3,2],"lower":[0,4,2]})");
    EXPECT_EQ(json.at("choices").dump(), to_json(blueprint.choices));
    EXPECT_EQ(json.at("steps").size(), program.steps.size());
  }
}

TEST(ProgramJson, NamesEachKindOfStep) {
  const Blueprint blueprint = mixed_engines();
  const std::string text = to_json(blueprint, make_program(blueprint, Direction::forward, 0));
  EXPECT_GE(occurrences(text, R"("kind":"kernel")"), 2);
  EXPECT_EQ(occurrences(text, R"("kind":"library")"), 1);
  EXPECT_EQ(occurrences(text, R"("kind":"exchange")"), 2);
}

}  // namespace
}  // namespace wefft::test
