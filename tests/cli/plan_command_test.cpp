// The commands that execute nothing: plan, emit, doctor and help.

#include "planner/base/json_text.hpp"
#include "tests/cli/shell.hpp"

namespace wefft::test {
namespace {

using Json = nlohmann::json;

class Command : public ShellTest {
 protected:
  Json plan(const std::string& flags) const {
    const Outcome outcome = shell("wefft plan --json " + flags);
    EXPECT_TRUE(succeeds(outcome));
    return parse_json(outcome.out, "the output");
  }
};

TEST_F(Command, EachHasHelpWithAnExample) {
  for (const std::string name : {"", "plan", "emit", "run", "check", "bench", "doctor"}) {
    const Outcome outcome = shell("wefft " + name + " --help");
    ASSERT_TRUE(succeeds(outcome));
    EXPECT_EQ(occurrences(outcome.out.substr(outcome.out.find("Example:")), "wefft " + name), 1) << outcome;
  }
}

TEST_F(Command, BadRequestsHaveStatusTwo) {
  EXPECT_TRUE(fails(shell("wefft"), 2, {"command", "--help"}));
  EXPECT_TRUE(fails(shell("wefft transform"), 2, {"transform"}));
  EXPECT_TRUE(fails(shell("wefft plan"), 2, {"--shape"}));
  EXPECT_TRUE(fails(shell("wefft plan --shape 8x8 --shap 4"), 2, {"--shap", "wefft plan --help"}));
  EXPECT_TRUE(fails(shell("wefft plan --shape 8,8"), 2, {"8,8", "64x48x32"}));
  EXPECT_TRUE(fails(shell("wefft plan --shape 8x0"), 2, {"length 0"}));
  EXPECT_TRUE(fails(shell("wefft plan --shape 8x8 --kind real"), 2, {"real", "r2c"}));
  EXPECT_TRUE(fails(shell("wefft plan --shape 8x8 --device tpu"), 2, {"tpu", "cpu"}));
  EXPECT_TRUE(fails(shell("wefft plan --shape 8x8 --ranks 4294967297"), 2, {"2^20"}));
  EXPECT_TRUE(fails(shell("wefft plan --shape 8x8 --ranks 2 --rank 2"), 2, {"0 to 1"}));
  EXPECT_TRUE(fails(shell("wefft plan --shape 8x8 --arch h100"), 2, {"h100", "sm_90"}));
  EXPECT_TRUE(fails(shell("wefft plan --shape 8x8x8 --ranks 4 --decomposition 2x3"), 2, {"2x3"}));
  EXPECT_TRUE(fails(shell("wefft plan --problem absent.json"), 2, {"absent.json"}));
}

TEST_F(Command, OtherFailuresHaveStatusOne) {
  EXPECT_TRUE(fails(shell("wefft plan --shape 8x8 >/dev/full"), 1, {"standard output"}));
  EXPECT_TRUE(fails(shell("CUDA_VISIBLE_DEVICES= wefft check --shape 8x8 --device gpu"), 1, {"GPU", "--device cpu"}));
}

TEST_F(Command, PlanShowsTheBoxesOfTheRank) {
  const Json json = plan("--shape 5x7x6 --kind r2c --decomposition 2x2 --rank 3");
  EXPECT_EQ(json["input_box"], Json::parse(R"({"lower": [3, 4, 0], "extent": [2, 3, 6]})"));
  EXPECT_EQ(json["output_box"], Json::parse(R"({"lower": [0, 4, 2], "extent": [5, 3, 2]})"));
  EXPECT_EQ(json["exchanges"], 2);
  EXPECT_EQ(plan("--shape 8x8 --backward")["direction"], "backward");
}

TEST_F(Command, PlanNeedsNoJobOfThatSize) {
  const Json json = plan("--shape 16384x16384x16384 --ranks 4096 --decomposition 64x64 --transport nccl --rank 4095");
  EXPECT_EQ(json["input_box"]["lower"], Json({16128, 16128, 0}));
  EXPECT_EQ(json["choices"]["transport"], "nccl");
}

TEST_F(Command, PlanTakesFiles) {
  write("p.json", R"({"shape": [8, 8, 8], "output_distribution": "input"})");
  write("c.json", R"({"grid": [1, 4]})");
  const Json json = plan("--problem p.json --choices c.json --ranks 4");
  EXPECT_EQ(json["output_box"]["extent"], Json({8, 2, 8}));
  write("c.json", R"({"grids": [1, 4]})");
  EXPECT_TRUE(fails(shell("wefft plan --problem p.json --choices c.json"), 2, {"c.json", "grids"}));
  write("c.json", "");
  for (const std::string command : {"plan --choices", "tune --start"})
    EXPECT_TRUE(fails(shell("wefft " + command + " c.json --problem p.json"), 2, {"'c.json' is empty"}));
}

TEST_F(Command, PlanPrintsForPeopleAndForGraphviz) {
  EXPECT_GT(occurrences(shell("wefft plan --shape 16x8x8 --ranks 2").out, "16x8x8"), 0);
  EXPECT_TRUE(shell("wefft plan --shape 16x8x8 --ranks 2 --dot").out.starts_with("digraph"));
}

TEST_F(Command, EmitWritesKernelsAndAllThatTheyInclude) {
  const Outcome outcome = shell("wefft emit --shape 16x8x8 --ranks 2 --arch sm_80 -o 'new folder/cuda'");
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_GE(occurrences(outcome.out, ".cu\n"), 2) << outcome;
  const Outcome included = shell(R"sh(cd 'new folder/cuda' && ls $(sed -n 's/^#include "\(.*\)"/\1/p' *.cu */*))sh");
  EXPECT_TRUE(succeeds(included));
  EXPECT_GT(occurrences(included.out, "templates/"), 0);

  const Outcome packs = shell("wefft emit --shape 16x8x8 --decomposition 2x2 --engine cufft --transport nccl -o packs");
  EXPECT_GT(occurrences(packs.out, "pack.2.cu"), 0) << packs;

  write("file", "");
  EXPECT_TRUE(fails(shell("wefft emit --shape 8x8 -o file"), 2, {"file"}));
}

TEST_F(Command, DoctorWorksWhateverIsMissing) {
  const Outcome outcome = shell("CUDA_VISIBLE_DEVICES= wefft doctor");
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_TRUE(outcome.out.starts_with(shell("wefft --version").out)) << outcome;
  for (const char* phrase : {"GPU", "missing", "MPI"}) EXPECT_GT(occurrences(outcome.out, phrase), 0) << outcome;
}

}  // namespace
}  // namespace wefft::test
