// Whole arrays in files, through the command.
#include <csignal>

#include "tests/cli/shell.hpp"
#include "tests/pipelines/arrays.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

class StreamedCommands : public ShellTest {
 protected:
  void SetUp() override {
    skip_without(Device::cpu);
    save("u.npy", input, false);
  }

  Outcome run(const std::string& flags) const { return shell("wefft run --device cpu --memory-limit 6kB " + flags); }

  Problem problem{.shape = {12, 6, 10}, .kind = r2c};
  Field input = random_source(problem, Direction::forward, 1);
  Field spectrum = reference_dft(problem, Direction::forward, input);
};

TEST_F(StreamedCommands, RunGoesBothWaysAndMayReplaceItsInput) {
  const Outcome outcome = run("--kind r2c -i u.npy -o v.npy");
  EXPECT_TRUE(succeeds(outcome));
  EXPECT_EQ(occurrences(outcome.out, "2 round(s)"), 1) << outcome;
  EXPECT_TRUE(holds("v.npy", spectrum, "<c16"));
  EXPECT_TRUE(succeeds(run("--kind r2c --backward --ranks 2 -i v.npy -o v.npy")));
  EXPECT_TRUE(holds("v.npy", input, "<f8"));
  EXPECT_EQ(files(), (std::set<std::string>{"u.npy", "v.npy"}));
}

TEST_F(StreamedCommands, RunTakesSwappedIntegersInFortranOrder) {
  const Field numbers = field_of(problem.shape, [](const auto& i) { return (7 * i[0] + 3 * i[1] * i[2]) % 100; });
  std::string data;
  for (int point = 0; point < 720; ++point)
    data += {0, static_cast<char>(numbers.values[(point % 12 * 6 + point / 12 % 6) * 10 + point / 72].real())};
  write("f.npy", npy_bytes("{'descr': '>i2', 'fortran_order': True, 'shape': (12, 6, 10), }", data));
  EXPECT_TRUE(succeeds(run("--kind r2c -i f.npy -o v.npy")));
  EXPECT_TRUE(holds("v.npy", reference_dft(problem, Direction::forward, numbers), "<c16"));
}

TEST_F(StreamedCommands, RunStreamsAPipelineWithItsFilesAndSums) {
  write("p.json", R"({"kind": "r2c", "pipeline": ["forward", {"body": "out[0] *= gain * f; n += at.weight; m += 1;",
    "ports": ["gain", {"name": "f", "role": "field"}, {"name": "n", "role": "sum"}, {"name": "m", "role": "sum"}]}]})");
  save("f.npy", Field(1, {12, 6, 6}, 4), false);
  const Outcome outcome = run("--problem p.json -i u.npy -o v.npy --bind gain=0.25 --bind f=f.npy --bind m=m.npy");
  EXPECT_TRUE(succeeds(outcome));
  EXPECT_EQ(occurrences(outcome.out, "n: 720\n"), 1) << outcome;
  EXPECT_TRUE(holds("v.npy", spectrum, "<c16"));
  EXPECT_TRUE(holds("m.npy", Field(1, {1}, 432), "<f8"));
}

TEST_F(StreamedCommands, AFullDiskLeavesTheInputAndNoOutput) {
  save("v.npy", Field(1, {64, 64, 32}, 1), true);
  const std::string before = read("v.npy");
  // The limit is in blocks of 512 bytes: the real output fits, and the scratch does not.
  const Outcome outcome = shell(
      "trap '' XFSZ; ulimit -f 4000; wefft run --device cpu --memory-limit 1MB --kind r2c --backward -i v.npy -o "
      "v.npy");
  EXPECT_TRUE(fails(outcome, 1, {"cannot reserve", "scratch"}));
  EXPECT_TRUE(read("v.npy") == before);
  EXPECT_EQ(files(), (std::set<std::string>{"u.npy", "v.npy"}));
}

TEST_F(StreamedCommands, NoRoomForASumLeavesTheInputOnEitherPath) {
  save("v.npy", Field(1, {256, 256}, 1), true);
  const std::string before = read("v.npy");
  write("p.json", R"({"kind": "none", "pipeline": [{"body": "out[0] *= 2;",
                      "ports": [{"name": "s", "role": "batch_sum", "type": "complex", "count": 4}]}]})");
  // The output has 1 MiB, and the sum 4.
  const std::string command =
      "ulimit -f 4000; wefft run --device cpu --problem p.json -i v.npy -o v.npy --bind s=s.npy";
  for (const char* path : {"", " --memory-limit 1MB"}) {
    EXPECT_TRUE(fails(shell(command + path), 1, {"cannot reserve", "s.npy"}));
    EXPECT_TRUE(read("v.npy") == before);
    EXPECT_EQ(files(), (std::set<std::string>{"p.json", "u.npy", "v.npy"}));
  }
}

TEST_F(StreamedCommands, AnEmptyResultDoesNotReplaceTheInput) {
  write("p.json", R"({"kind": "none", "pipeline": [{"body": "s += 1;", "outputs": 0,
                      "ports": [{"name": "s", "role": "sum"}]}]})");
  EXPECT_TRUE(fails(run("--problem p.json -i u.npy -o u.npy"), 2, {"only sums"}));
  EXPECT_TRUE(holds("u.npy", input, "<f8"));
  EXPECT_EQ(occurrences(run("--problem p.json -i u.npy -o v.npy").out, "s: 720\n"), 1);
}

TEST_F(StreamedCommands, AnInterruptLeavesTheInputAndNoOutput) {
  save("long.npy", Field(1, {64, 64, 128}, 1), true);
  const std::string before = read("long.npy");
  const Outcome outcome = shell(
      "wefft run --device cpu --memory-limit 16KiB -i long.npy -o long.npy & pid=$!; "
      "until ls -A | grep -q '^.wefft-'; do kill -0 $pid || exit 99; sleep 0.01; done; kill -TERM $pid; wait $pid");
  EXPECT_EQ(outcome.status, 128 + SIGTERM) << outcome;
  EXPECT_TRUE(read("long.npy") == before);
  EXPECT_EQ(files(), (std::set<std::string>{"long.npy", "u.npy"}));
}

TEST_F(StreamedCommands, AnInputThatIsCutShortEndsTheRunWithOneLine) {
  save("long.npy", Field(1, {64, 64, 128}, 1), true);
  const Outcome outcome = shell(
      "wefft run --device cpu --memory-limit 16KiB -i long.npy -o v.npy & pid=$!; "
      "until ls -A | grep -q '^.wefft-'; do kill -0 $pid || exit 99; sleep 0.01; done; truncate -s 4096 long.npy; "
      "wait $pid");
  EXPECT_TRUE(fails(outcome, 2, {"'long.npy' was cut short"}));
  EXPECT_EQ(occurrences(outcome.err, "\n"), 1) << outcome;
  EXPECT_EQ(files(), (std::set<std::string>{"long.npy", "u.npy"}));
}

TEST_F(StreamedCommands, NoLayersAreNoGhosts) {
  const auto plan = [&](const std::string& flags) {
    return shell("wefft plan --shape 64 --memory-limit 1MB " + flags);
  };
  EXPECT_TRUE(succeeds(plan("--ghosts 0 --output-ghosts 0")));
  EXPECT_TRUE(fails(plan("--ghosts 1"), 2, {"one axis", "ghosts"}));
}

TEST_F(StreamedCommands, PlanAndCheckTakeALimitToo) {
  const Outcome plan = shell("wefft plan --shape 2048x2048x2048 --memory-limit '2 GiB' --ranks 4 --json");
  EXPECT_EQ(occurrences(plan.out, R"("rounds":2,"ranks":4)"), 1) << plan;
  const Outcome check = shell("wefft check --device cpu --shape 12x6x10 --kind r2c --in-place --memory-limit 6000");
  EXPECT_EQ(occurrences(check.out, "  ok"), 2) << check;
}

TEST_F(StreamedCommands, BadLimitsAreRefused) {
  const auto plan = [&](const std::string& flags) {
    return shell("wefft plan --shape 256x256x256 --memory-limit " + flags);
  };
  EXPECT_TRUE(fails(plan("1KiB"), 2, {"needs at least 16384 bytes"}));
  for (const char* size : {"2,5GB", "2GiBs", "nan", "1e30", "GiB"})
    EXPECT_TRUE(fails(plan(size), 2, {"is no size"})) << size;
  EXPECT_TRUE(fails(plan("1G --transport nccl"), 2, {"--transport"}));
}

}  // namespace
}  // namespace wefft::test
