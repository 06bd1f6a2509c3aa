// The commands that execute a plan, in one process.

#include "planner/base/json_text.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

constexpr Direction kForward = Direction::forward;
constexpr Direction kBackward = Direction::backward;

class RunCommand : public ShellTest {
 protected:
  void SetUp() override { skip_without(Device::cpu); }

  Outcome run(const std::string& flags) const {
    return shell("wefft run --device cpu --input a.npy --output b.npy " + flags);
  }

  // Saves a random source as a.npy, and returns its transform.
  Field prepare(const Problem& problem, Direction direction, bool is_complex) const {
    const Field source = random_source(problem, direction, 1);
    save("a.npy", source, is_complex);
    return reference_dft(problem, direction, source);
  }
};

TEST_F(RunCommand, TransformsAFileOnUnevenPencils) {
  const Field expected = prepare({.shape = {5, 7, 6}, .kind = r2c}, kForward, false);
  ASSERT_TRUE(succeeds(run("--kind r2c --ranks 4 --decomposition 2x2")));
  EXPECT_TRUE(holds("b.npy", expected, "<c16"));
  EXPECT_EQ(files(), (std::set<std::string>{"a.npy", "b.npy"}));
}

TEST_F(RunCommand, InfersAnEvenRealLength) {
  const Field expected = prepare({.shape = {5, 7, 6}, .kind = r2c}, kBackward, true);
  ASSERT_TRUE(succeeds(run("--kind r2c --backward --decomposition 2x2")));
  EXPECT_TRUE(holds("b.npy", expected, "<f8"));
}

TEST_F(RunCommand, TakesAnOddRealLengthABatchAndAPrecision) {
  const Field expected = prepare({.shape = {4, 7}, .kind = r2c, .batch = 3, .norm = Norm::ortho}, kBackward, true);
  ASSERT_TRUE(succeeds(run("--kind r2c --backward --shape 4x7 --batch 3 --norm ortho --precision f32 --in-place")));
  EXPECT_TRUE(holds("b.npy", expected, "<f4"));
}

TEST_F(RunCommand, PromotesIntegersAndMayReplaceItsInput) {
  write("a.npy", npy_bytes("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }", "\1\4\2\5\3\6"));
  Field source(1, {2, 3});
  source.values = {1, 2, 3, 4, 5, 6};
  ASSERT_TRUE(succeeds(shell("wefft run --device cpu --input a.npy --output a.npy --ranks 4")));
  EXPECT_TRUE(holds("a.npy", reference_dft({.shape = {2, 3}}, kForward, source), "<c16"));
}

TEST_F(RunCommand, LeavesTheOutputAloneWhenItRefuses) {
  prepare({.shape = {5, 7, 6}}, kForward, true);
  write("b.npy", "precious");
  EXPECT_TRUE(fails(run("--kind r2c"), 2, {"complex128", "real data"}));
  EXPECT_TRUE(fails(run("--shape 5x7x8"), 2, {"(5, 7, 6)", "(5, 7, 8)"}));
  EXPECT_TRUE(fails(run("--shape 5x7x6 --kind r2c --backward"), 2, {"(5, 7, 6)", "(5, 7, 4)"}));
  EXPECT_TRUE(fails(run("--batch 4"), 2, {"batch is 4", "(5, 7, 6)"}));
  write("a.npy", read("a.npy").substr(0, 1000));
  EXPECT_TRUE(fails(run(""), 2, {"a.npy", "truncated"}));
  save("a.npy", Field(1, {2, 2, 2, 2, 2, 2, 2}), false);
  EXPECT_TRUE(fails(run(""), 2, {"a.npy", "1 to 6 axes"}));
  save("a.npy", Field(1, {8, 1}), true);
  EXPECT_TRUE(fails(run("--kind r2c --backward"), 2, {"--shape 8x1"}));
  EXPECT_TRUE(fails(shell("wefft run --input . --output b.npy"), 2, {"folder"}));
  EXPECT_EQ(read("b.npy"), "precious");
  EXPECT_EQ(files(), (std::set<std::string>{"a.npy", "b.npy"}));
}

TEST_F(RunCommand, LeavesTheOutputAloneWhenThereIsNoRoom) {
  // The limit on files must leave room for the plan's compiled kernels, with the sanitizers too.
  save("a.npy", Field(1, {128, 64, 64}), false);
  const std::string command = "wefft run --device cpu --input a.npy --output ";
  EXPECT_TRUE(fails(shell(command + "absent/b.npy"), 2, {"absent/b.npy"}));
  write("b.npy", "precious");
  EXPECT_TRUE(fails(shell("ulimit -f 8000 && " + command + "b.npy"), 1, {"reserve 8.00 MiB", "b.npy"}));
  EXPECT_EQ(read("b.npy"), "precious");
  EXPECT_EQ(files(), (std::set<std::string>{"a.npy", "b.npy"}));
}

using CheckCommand = RunCommand;

TEST_F(CheckCommand, PassesBothDirectionsAndSaysWhereItRan) {
  const Outcome outcome = shell("CUDA_VISIBLE_DEVICES= wefft check --shape 5x7x6 --kind r2c --decomposition 2x2");
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_EQ(occurrences(outcome.out, "(bound 5.0e-15)  ok"), 2) << outcome;
  EXPECT_EQ(occurrences(outcome.out, "CPU"), 1) << outcome;
}

TEST_F(CheckCommand, UsesTheBoundOfThePrecision) {
  const Outcome outcome = shell(
      "wefft check --device cpu --kind r2c --backward --shape 4x7 --batch 3 --norm ortho --precision f32 --in-place");
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_EQ(occurrences(outcome.out, "(bound 2.0e-06)  ok"), 1) << outcome;
}

TEST_F(CheckCommand, CountsALimitOfThePlannerAsABadRequest) {
  for (const std::string command : {"plan", "check", "bench"})
    EXPECT_TRUE(fails(shell("wefft " + command + " --device cpu --shape 30011x4 --workspace-limit 1KiB"), 2,
                      {"needs at least"}));
}

using BenchCommand = RunCommand;

TEST_F(BenchCommand, GivesACheckedRow) {
  const Outcome outcome =
      shell("wefft bench --device cpu --shape 5x7x6 --kind r2c --decomposition 2x2 --backward --json");
  ASSERT_TRUE(succeeds(outcome));
  const nlohmann::json rows = parse_json(outcome.out, "the output");
  ASSERT_EQ(rows.size(), 1U);
  EXPECT_EQ(occurrences(rows[0].at("case").get<std::string>(), "backward"), 1);
  EXPECT_GT(rows[0].at("ms").get<double>(), 0);
  EXPECT_LE(rows[0].at("error").get<double>(), 5e-15);
}

TEST_F(BenchCommand, TakesEitherAProblemOrASuite) {
  EXPECT_TRUE(fails(shell("wefft bench"), 2, {"--shape", "--suite"}));
  EXPECT_TRUE(fails(shell("wefft bench --suite core --precision f32"), 2, {"--filter"}));
  EXPECT_TRUE(fails(shell("wefft bench --suite everything"), 2, {"everything", "core"}));
}

class GpuCommand : public RunCommand {
  void SetUp() override { skip_without(Device::gpu); }
};

TEST_F(GpuCommand, RunsAndChecks) {
  const Field expected = prepare({.shape = {5, 7, 6}, .kind = r2c}, kForward, false);
  ASSERT_TRUE(succeeds(shell("wefft run --device gpu --kind r2c --ranks 4 --input a.npy --output b.npy")));
  EXPECT_TRUE(holds("b.npy", expected, "<c16"));
  EXPECT_TRUE(succeeds(shell("wefft check --device gpu --shape 192x128x160 --kind r2c --ranks 8")));
}

}  // namespace
}  // namespace wefft::test
