#include "cli/request.hpp"
#include "planner/json_text.hpp"
#include "planner/problem_json.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/errors.hpp"

namespace wefft::test {
namespace {

testing::AssertionResult refuses(const std::string& text, std::initializer_list<std::string_view> phrases) {
  return throws<BadRequest>([&] { parse_problem(text, "p.json"); }, phrases);
}

using ProblemFile = ShellTest;

TEST_F(ProblemFile, KeepsEveryMemberThroughJson) {
  const Problem problem = parse_problem(to_json(Problem{.shape = {4, 5, Index{1} << 33},
                                                        .kind = {Kind::none, c2c, r2c},
                                                        .precision = f32,
                                                        .batch = 7,
                                                        .norm = Norm::ortho,
                                                        .decomposition = {2, 3},
                                                        .output_distribution = OutputDistribution::input,
                                                        .whole_axis = 1,
                                                        .in_place = true,
                                                        .overwrite_source = true}),
                                        "p.json");
  EXPECT_EQ(problem.shape, (Extents{4, 5, Index{1} << 33}));
  EXPECT_EQ(problem.kind.list, (std::vector{Kind::none, c2c, r2c}));
  EXPECT_EQ(problem.precision, f32);
  EXPECT_EQ(problem.batch, 7);
  EXPECT_EQ(problem.norm, Norm::ortho);
  EXPECT_EQ(problem.decomposition.grid, (std::vector{2, 3}));
  EXPECT_EQ(problem.output_distribution, OutputDistribution::input);
  EXPECT_EQ(problem.whole_axis, 1);
  EXPECT_TRUE(problem.in_place && problem.overwrite_source);
  EXPECT_EQ(parse_problem(to_json(Problem{.shape = {2, 2}, .decomposition = slab}), "").decomposition.scheme, slab);
}

TEST_F(ProblemFile, TakesWhatPeopleType) {
  const Problem problem = parse_problem(
      "\xEF\xBB\xBF// as on the command line\r\n"
      R"({"shape": "064x48", "kind": "none,r2c", /* one row */ "decomposition": "4x1", "in-place": true})"
      "\r\n",
      "p.json");
  EXPECT_EQ(to_json(problem),
            to_json(Problem{.shape = {64, 48}, .kind = {Kind::none, r2c}, .decomposition = {4, 1}, .in_place = true}));
}

TEST_F(ProblemFile, NamesTheKeyAndTheValidChoices) {
  EXPECT_TRUE(refuses(R"({"shap": [4, 4]})", {"p.json", "'shap'", "shape, kind, precision"}));
  EXPECT_TRUE(refuses(R"({"precision": 64})", {"p.json", "'precision'", "f32", "64"}));
  EXPECT_TRUE(refuses(R"({"norm": "unitary"})", {"'norm'", "unitary", "ortho"}));
  EXPECT_TRUE(refuses(R"({"shape": [4, 4.5]})", {"'shape'", "whole number", "4.5"}));
  EXPECT_TRUE(refuses(R"({"shape": "4,4"})", {"'shape'", "64x48x32"}));
  EXPECT_TRUE(refuses(R"({"batch": -1})", {"'batch'", "negative"}));
  EXPECT_TRUE(refuses(R"({"decomposition": [4294967298]})", {"'decomposition'", "too large"}));
  EXPECT_TRUE(refuses(R"({"in_place": "yes"})", {"'in_place'", "true or false"}));
  EXPECT_TRUE(refuses(R"({"batch": 2, "batch": 3})", {"'batch'", "twice"}));
  EXPECT_TRUE(refuses("[64, 48]", {"p.json", "object"}));
  EXPECT_TRUE(refuses("{\n\"batch\": 2,\n}", {"p.json", "line 3"}));
}

TEST_F(ProblemFile, HasLimitsOnDepthAndSize) {
  const auto nested = [](int levels) { return std::string(levels, '[') + std::string(levels, ']'); };
  EXPECT_TRUE(parse_json(nested(32), "p.json").is_array());
  EXPECT_TRUE(refuses(nested(33), {"32 levels"}));

  cli::CommandLine line;
  line.problem_file = "/dev/zero";
  EXPECT_TRUE(throws<BadRequest>([&] { cli::requested_problem(line); }, {"64 MiB"}));
}

TEST_F(ProblemFile, YieldsToFlagsAndOverridesDefaults) {
  write("p.json", R"({"shape": [8, 6], "kind": "r2c", "in_place": true})");
  cli::CommandLine line;
  line.problem_file = path("p.json");
  line.shape = "4x2";
  line.in_place = false;
  EXPECT_EQ(to_json(cli::partial_problem(line, {.kind = Kind::none, .precision = f32})),
            to_json(Problem{.shape = {4, 2}, .kind = r2c, .precision = f32}));
}

}  // namespace
}  // namespace wefft::test
