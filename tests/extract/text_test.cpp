// What an extracted operator's source has, and what it leaves out.
#include "tests/cli/shell.hpp"
#include "tests/extract/language_cases.hpp"

namespace wefft::test {
namespace {

TEST(ExtractedText, HasOnlyWhatTheOperatorUses) {
  const std::string text = operator_of<language::headers>().declarations;
  for (const char* used : {"kViscosity =", "double doubled", "double damping", "double sound_speed", "gamma = 1.4"}) {
    EXPECT_EQ(occurrences(text, used), 1) << used << " in\n" << text;
  }
  for (const char* unused : {"history", "never_called", "record", "describe", "print", "kWeights", "//", "BORROWED"}) {
    EXPECT_EQ(occurrences(text, unused), 0) << unused << " in\n" << text;
  }
}

TEST(ExtractedText, IsTheSameInEveryCopyOfTheSources) {
  const Operator made = operator_of<language::headers>();
  EXPECT_GT(occurrences(made.declarations, "tests/extract/borrowed_helpers.hpp\"\n"), 0) << made.declarations;
  EXPECT_EQ(occurrences(made.declarations + made.body, " \"/"), 0) << made.declarations << made.body;
}

}  // namespace
}  // namespace wefft::test
