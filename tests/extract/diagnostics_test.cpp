// Each file in mistakes/ says in comments which errors it causes, and on which lines.
#include <algorithm>
#include <sstream>
#include <vector>

#include "tests/extract/extractor_shell.hpp"

namespace wefft::test {
namespace {

struct Diagnostic {
  std::string file;
  int line = 0;
  std::string text;
};

std::vector<std::string> lines_in(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::vector<Diagnostic> announced(const std::filesystem::path& file, const std::string& severity) {
  const std::string marker = "// " + severity + ": ";
  std::vector<Diagnostic> found;
  int number = 0;
  for (const std::string& line : lines_in(read_file(file))) {
    ++number;
    const std::size_t at = line.find(marker);
    if (at != std::string::npos) found.push_back({file.filename(), number, line.substr(at + marker.size())});
  }
  return found;
}

// From lines such as "folder/file.cc:12:5: error: text". Those that quote the source have a comment there instead.
std::vector<Diagnostic> printed(const std::string& log, const std::string& severity) {
  const std::string marker = ": " + severity + ": ";
  std::vector<Diagnostic> found;
  for (const std::string& line : lines_in(log)) {
    const std::size_t at = line.find(marker);
    if (at == std::string::npos) continue;
    const std::string place = std::filesystem::path(line.substr(0, at)).filename();
    const std::size_t colon = place.find(':');
    found.push_back({place.substr(0, colon), std::stoi(place.substr(colon + 1)), line.substr(at + marker.size())});
  }
  return found;
}

class Diagnostics : public ExtractorShell {
 protected:
  /// The first file is the source. No error may be missing or extra, and no note missing.
  void expect_as_announced(const std::vector<std::string>& files, const std::string& flags = "") const {
    const Outcome outcome = compile("\"$MISTAKES\"/" + files.front(), flags);
    SCOPED_TRACE(outcome.err);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_FALSE(std::filesystem::exists(path("a.o")));
    for (const std::string severity : {"error", "note"}) {
      std::vector<Diagnostic> left = printed(outcome.err, severity);
      for (const std::string& file : files) {
        for (const Diagnostic& wanted : announced(mistakes_folder() / file, severity)) {
          const auto matches = std::erase_if(left, [&](const Diagnostic& one) {
            return one.file == wanted.file && one.line == wanted.line && occurrences(one.text, wanted.text) > 0;
          });
          EXPECT_EQ(matches, 1) << wanted.file << ':' << wanted.line << ": " << wanted.text;
        }
      }
      if (severity == "note") continue;
      for (const Diagnostic& extra : left) ADD_FAILURE() << extra.file << ':' << extra.line << ": " << extra.text;
    }
  }
};

TEST_F(Diagnostics, NameWhatOnlyTheHostHas) { expect_as_announced({"host_only.cc", "noisy_helper.hpp"}); }
TEST_F(Diagnostics, NameWrongSignatures) { expect_as_announced({"signatures.cc"}); }
TEST_F(Diagnostics, NameMissingAndMisplacedMarks) { expect_as_announced({"marks.cc"}); }
TEST_F(Diagnostics, NameAMissingOverload) { expect_as_announced({"overloads.cc"}); }
TEST_F(Diagnostics, NameAStructThatTheHostLaysOutOtherwise) { expect_as_announced({"host_layout.cc"}); }
TEST_F(Diagnostics, NameAStructThatAKernelLaysOutOtherwise) {
  expect_as_announced({"device_layout.cc"}, "-fshort-enums");
}

TEST_F(Diagnostics, SayWhyClangReadsTheSource) {
  expect_as_announced({"syntax.cc"});
  EXPECT_EQ(occurrences(compile("\"$MISTAKES\"/syntax.cc").err, "under #ifndef WEFFT_EXTRACTING"), 1);
}

TEST_F(Diagnostics, AdviseAStateForAFieldThatIsWritten) {
  write("written.cpp", R"(#include <complex>
      #include "wefft/operator.hpp"
      using namespace wefft::op;
      WEFFT_OPERATOR void real(Point<2>, double slope, Field<double> u) { u += slope; }
      WEFFT_OPERATOR void vector(Mode<2>, std::complex<double> slope, Field<std::array<std::complex<double>, 2>> v) {
        v[1] = slope;
      })");
  const Outcome outcome = compile("written.cpp");
  EXPECT_EQ(outcome.status, 1);
  for (const char* note : {"4:75: note: the field 'u' is read-only", "6:9: note: the field 'v' is read-only"})
    EXPECT_EQ(occurrences(outcome.err, note), 1) << outcome;
}

TEST_F(Diagnostics, NameARequestThatClangDidNotSee) {
  write("hidden.cpp", R"(#include "wefft/operator.hpp"
      WEFFT_OPERATOR void seen(wefft::op::Point<2>, double) {}
      WEFFT_OPERATOR void unseen(wefft::op::Point<2>, double) {}
      auto first = wefft::operator_of<seen>();
      #ifndef WEFFT_EXTRACTING
      auto second = wefft::operator_of<unseen>();
      #endif)");
  const Outcome outcome = compile("hidden.cpp");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_GT(occurrences(outcome.err, "wefft-extract did not see this call of operator_of"), 0) << outcome;
  EXPECT_GT(occurrences(outcome.err, "hidden.cpp:6:"), 0) << outcome;
}

}  // namespace
}  // namespace wefft::test
