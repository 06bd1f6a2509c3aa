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

}  // namespace
}  // namespace wefft::test
