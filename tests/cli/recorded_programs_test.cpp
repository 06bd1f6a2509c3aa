// The programs of varied problems, as recorded_programs.txt has them, so that no change to the planner goes unseen.
#include <sstream>

#include "tests/cli/shell.hpp"

namespace wefft::test {
namespace {

using RecordedPrograms = ShellTest;

// The file has shell commands, each after "$ " and before its output.
TEST_F(RecordedPrograms, StayTheSame) {
  const std::string recorded = read_file(WEFFT_RECORDED_PROGRAMS);
  std::istringstream lines(recorded);
  std::string now;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("$ ")) continue;
    const Outcome outcome = shell(line.substr(2));
    EXPECT_TRUE(succeeds(outcome)) << line;
    now += line + "\n" + outcome.out;
  }
  EXPECT_GE(occurrences(now, "$ wefft plan "), 30);
  if (now == recorded) return;
  const std::string copy = testing::TempDir() + "recorded_programs.txt";
  write_file(copy, now);
  ADD_FAILURE() << "Some programs have changed. Compare " << copy << " with " << WEFFT_RECORDED_PROGRAMS
                << ", and replace that if every change is meant.";
}

TEST_F(RecordedPrograms, CanBeFollowedThroughEachPass) {
  write("sum.json", R"({"pipeline": ["forward", {"body": "s += 1;", "ports": [{"name": "s", "role": "sum"}]}]})");
  for (const auto& [flags, naive, last] : std::vector<std::array<const char*, 3>>{
           {"--shape 8x8 --ranks 2", "copy exchange (v3)", "v1 = fft axis 1 (source)"},
           {"--shape 8x8 --ranks 4 --halo --ghosts 1", "inbox = copy exchange (outbox)", "result = fill (source)"},
           {"--shape 8x8 --ranks 2 --problem sum.json", "s = total (", "= fft axis 0 then apply ("},
           {"--shape 64 --ranks 2 --backward", "= twiddle (", "ifft axis 1 then twiddle ("},
           {"--shape 64x64 --memory-limit 32KiB", "= upload (source)", "result = download ("}}) {
    const Outcome outcome = shell(std::string("wefft plan --passes ") + flags);
    ASSERT_TRUE(succeeds(outcome)) << flags;
    EXPECT_EQ(occurrences(outcome.out, "after lowering:\n"), 1) << flags;
    const std::size_t placed = outcome.out.find("after place_values:\n");
    ASSERT_NE(placed, std::string::npos) << outcome;
    EXPECT_LT(outcome.out.find(naive), outcome.out.find("after join_operators")) << outcome;
    EXPECT_NE(outcome.out.find(last, placed), std::string::npos) << outcome;
  }
}

}  // namespace
}  // namespace wefft::test
