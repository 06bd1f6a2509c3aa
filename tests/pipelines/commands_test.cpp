// Pipelines in problem files, through the command.
#include "tests/cli/shell.hpp"
#include "tests/pipelines/arrays.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

class PipelineCommands : public ShellTest {
 protected:
  void SetUp() override {
    skip_without(Device::cpu);
    write("filter.json", R"({"shape": [6, 4, 8], "kind": "r2c", "pipeline": ["forward", {
      "name": "filter", "outputs": 2,
      "body": ["out = {in[0] * gain * mask, in[0] * along};", "modes += at.weight; // a <b> & c"],
      "ports": ["gain", {"name": "mask", "role": "field"}, {"name": "along", "role": "table", "axis": 1},
                {"name": "modes", "role": "sum"}]}, "backward"]})");
    save("in.npy", input, false);
    save("mask.npy", mask, false);
    save("along.npy", Field(1, {4}, 3), false);
  }

  Problem plain{.shape = {6, 4, 8}, .kind = r2c};
  Field input = random_source(plain, Direction::forward, 1);
  Field mask = field_of({6, 4, 5}, [](const auto& index) { return index[2] < 2 ? 1 : 0; });
  std::string run = "wefft run --device cpu --problem filter.json --input in.npy --output out.npy";
  std::string arrays = " --bind mask=mask.npy --bind along=along.npy";
};

TEST_F(PipelineCommands, RunBindsPortsAndPrintsSums) {
  Field spectrum = reference_dft(plain, Direction::forward, input);
  for (std::size_t mode = 0; mode < mask.values.size(); ++mode) spectrum.values[mode] *= mask.values[mode] * 0.5L;
  Field expected = reference_dft(plain, Direction::backward, spectrum);
  for (const Exact& value : input.values) expected.values.push_back(3.0L * value);
  expected.batch = 2;
  for (const std::string& command : {run + " --ranks 4", (WEFFT_HAVE_MPI ? "launch 2 " : "") + run}) {
    const Outcome outcome = shell("rm -f out.npy; " + command + arrays + " --bind gain=0.5");
    EXPECT_TRUE(succeeds(outcome));
    EXPECT_EQ(occurrences(outcome.out, "modes: 192\n"), 1) << outcome;
    EXPECT_TRUE(holds("out.npy", expected, "<f8"));
  }
  EXPECT_TRUE(succeeds(shell(run + " --ranks 4" + arrays + " --bind gain=1 --bind modes=modes.npy")));
  EXPECT_TRUE(holds("modes.npy", Field(1, {1}, 192), "<f8"));
}

TEST_F(PipelineCommands, BenchGivesAParameterItsDefault) {
  write("gain.json",
        R"({"shape": [4, 4], "pipeline": [{"body": "out[0] *= g;", "ports": [{"name": "g", "value": 2}]}]})");
  EXPECT_TRUE(succeeds(shell("wefft bench --device cpu --problem gain.json")));
}

TEST_F(PipelineCommands, RunReadsAndWritesStates) {
  write("step.json", R"({"shape": [6, 4], "kind": "none", "numbers": "real", "pipeline": [{"inputs": 0, "outputs": 0,
      "body": "u += 1.5; most.raise(u);", "ports": [{"name": "u", "role": "state"}, {"name": "most", "role": "max"}]}]})");
  const std::string step = "wefft run --device cpu --ranks 2 --problem step.json --output none.npy";
  EXPECT_TRUE(succeeds(shell(step + " --bind u.new=first.npy")));
  const Outcome outcome = shell(step + " --bind u=first.npy --bind u.new=second.npy");
  EXPECT_EQ(occurrences(outcome.out, "most: 3\n"), 1) << outcome;
  EXPECT_TRUE(holds("first.npy", Field(1, {6, 4}, 1.5), "<f8"));
  EXPECT_TRUE(holds("second.npy", Field(1, {6, 4}, 3), "<f8"));
  EXPECT_TRUE(fails(shell(step + " --bind u=first.npy --bind u.new=first.npy"), 2, {"first.npy", "another"}));
  EXPECT_TRUE(fails(shell(step + " --bind most.new=x.npy"), 2, {"no state"}));
  EXPECT_TRUE(fails(shell(step + " --input first.npy"), 2, {"leave out --input"}));
  EXPECT_TRUE(succeeds(shell("wefft check --device cpu --ranks 2 --problem step.json")));
}

TEST_F(PipelineCommands, RunSaysWhatIsWrongWithABinding) {
  EXPECT_TRUE(fails(shell(run + arrays), 2, {"--bind gain=NUMBER"}));
  EXPECT_TRUE(fails(shell(run + arrays + " --bind gain=0,5"), 2, {"'0,5'", "0.5"}));
  EXPECT_TRUE(fails(shell(run + arrays + " --bind gain"), 2, {"NAME=VALUE"}));
  EXPECT_TRUE(fails(shell(run + arrays + " --bind gian=1"), 2, {"'gian'", "gain, mask"}));
  EXPECT_TRUE(fails(shell(run + " --bind gain=1 --bind along=along.npy --bind mask=in.npy"), 2, {"(6, 4, 5)"}));
  EXPECT_TRUE(fails(shell(run + arrays + " --bind gain=1 --backward"), 2, {"pipeline"}));
  for (const std::string taken : {"in.npy", "out.npy", "mask.npy"}) {
    EXPECT_TRUE(fails(shell(run + arrays + " --bind gain=1 --bind modes=./" + taken), 2, {taken, "another"}));
  }
  EXPECT_TRUE(fails(shell(run + arrays + " --bind gain=1 --bind modes=nowhere/modes.npy"), 2, {"nowhere"}));
  EXPECT_FALSE(files().contains("out.npy"));
}

TEST_F(PipelineCommands, CheckDoesNotCompareRoundingErrors) {
  const std::string stages =
      R"({"shape": [12, 10], "pipeline": [{"outputs": 2, "body": "out[1] = 0.3 * in[0];"}, "forward",
      {"inputs": 2, )";
  write("sum.json", stages + R"("body": "zero += std::norm(0.3 * in[0] - in[1]);",
      "ports": [{"name": "zero", "role": "sum"}]}]})");
  write("all.json", stages + R"("body": "out[0] = 0.3 * in[0] - in[1];"}]})");
  EXPECT_TRUE(succeeds(shell("wefft check --device cpu --problem sum.json")));
  EXPECT_TRUE(fails(shell("wefft check --device cpu --problem all.json"), 2, {"only rounding errors"}));
}

TEST_F(PipelineCommands, CheckGivesTheGhostsOfHalosTheirValues) {
  const std::string rest =
      R"(: true, "shape": [8, 6, 10], "input": {"ghosts": 1}, "halo": {"periodic": [true, false, true]},
      "pipeline": ["add_ghosts", "forward", {"body": "out[0] *= 0.5;"}, "backward", "fill_ghosts"]})";
  write("apart.json", R"({"kind": "r2c", "overwrite_source")" + rest);
  write("same.json", R"({"in_place")" + rest);
  for (const std::string command : {"check --problem apart.json --ranks 2", "check --problem same.json"})
    EXPECT_TRUE(succeeds(shell("MALLOC_PERTURB_=1 wefft " + command + " --device cpu")));
}

TEST_F(PipelineCommands, TheOthersTakeAPipelineToo) {
  const auto output = [&](const std::string& command) {
    const Outcome outcome = shell("WEFFT_TUNING_DIR=tunings wefft " + command + " --problem filter.json --ranks 4");
    EXPECT_TRUE(succeeds(outcome));
    return outcome.out;
  };
  EXPECT_GT(occurrences(output("plan"), "filter"), 0);
  EXPECT_GT(occurrences(output("plan --svg"), "filter"), 0);
  EXPECT_GT(occurrences(output("emit -o kernels"), "filter"), 0);
  EXPECT_EQ(occurrences(output("check --device cpu"), "  ok"), 1);
  EXPECT_EQ(occurrences(output("bench --device cpu --json"), "\"sweeps\""), 1);
}

}  // namespace
}  // namespace wefft::test
