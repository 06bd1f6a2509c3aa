// wefft-extract as the compiler's launcher.
#include "tests/extract/extractor_shell.hpp"

namespace wefft::test {
namespace {

using Launcher = ExtractorShell;

TEST_F(Launcher, RunsOtherCommandsAsTheyAre) {
  const Outcome outcome = shell(R"(wefft-extract -- sh -c 'echo "$0"; exit 7' 'a  $b')");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.out, "a  $b\n");
}

TEST_F(Launcher, CompilesASourceWithoutOperatorsItself) {
  write("plain.cpp", "int answer() { return 42; }");
  EXPECT_TRUE(succeeds(compile("plain.cpp")));
  EXPECT_EQ(files(), (std::set<std::string>{"a.o", "plain.cpp"}));
}

TEST_F(Launcher, GivesClangTheFlagsThatChangeTheSourcesMeaning) {
  write("a folder/gain.hpp", "constexpr double kGain = FROM_A_FILE + FORCED;");
  write("forced.hpp", "#define FORCED 22");
  write("flags.rsp", "-DFROM_A_FILE=11 -I'a folder'");
  write("flags.cpp", R"(#include <gain.hpp>
      #include "wefft/operator.hpp"
      #if defined(UNDONE) || __cplusplus <= 202002L || !defined(_OPENMP) || !defined(__CHAR_UNSIGNED__)
      #error
      #endif
      WEFFT_OPERATOR double scale(wefft::op::Point<2>, double u) { return kGain * u; }
      auto scaling = wefft::operator_of<scale>();)");
  ASSERT_TRUE(succeeds(compile("flags.cpp",
                               "@flags.rsp -include forced.hpp -DUNDONE -U UNDONE -std=c++2b -fopenmp -funsigned-char "
                               "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror")));
  EXPECT_EQ(occurrences(read("a.o"), "kGain = 11 + 22 ;"), 1) << read("a.o.operators.cpp");
}

TEST_F(Launcher, RefusesBadCommands) {
  const auto refuses = [](const Outcome& outcome, int status, const char* phrase) {
    return testing::AssertionResult(outcome.status == status && occurrences(outcome.err, phrase) == 1) << outcome;
  };
  EXPECT_TRUE(refuses(shell("wefft-extract"), 2, "there is no compiler after '--'"));
  EXPECT_TRUE(refuses(shell("wefft-extract --fast -- c++"), 2, "'--fast' is unknown"));
  EXPECT_TRUE(refuses(shell("wefft-extract -- c++ -DWEFFT_HAS_OPERATORS a.cpp"), 2, "it needs --system=DIR, -o"));
  EXPECT_TRUE(refuses(shell("wefft-extract -- absent-compiler"), 1, "the compiler 'absent-compiler' did not run"));
  EXPECT_TRUE(refuses(compile("'a\"b.cpp'"), 2, "has a quote or a line break"));
  EXPECT_TRUE(refuses(compile("absent.cpp"), 1, "no such file or directory: 'absent.cpp'"));
  EXPECT_EQ(occurrences(shell("wefft-extract --help").out, "usage: wefft-extract"), 1);
}

}  // namespace
}  // namespace wefft::test
