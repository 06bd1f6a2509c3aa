#include "cli/job/output_file.hpp"

#include <sys/stat.h>

#include <csignal>

#include "tests/cli/shell.hpp"

namespace wefft::test {
namespace {

namespace fs = std::filesystem;

class OutputFile : public ShellTest {
 protected:
  void SetUp() override { write("a", "old"); }

  template <class Finish>
  void write_new(const std::string& name, const Finish& finish) const {
    const cli::Job alone;
    cli::OutputFile output(alone, path(name), 3);
    output.file().write_at(0, std::as_bytes(std::span(std::string_view("new"))));
    finish(output);
  }
};

TEST_F(OutputFile, ChangesNothingUntilItIsCommitted) {
  write_new("a", [&](cli::OutputFile&) { EXPECT_EQ(files().size(), 2U); });
  EXPECT_EQ(read("a"), "old");
  EXPECT_EQ(files(), std::set<std::string>{"a"});
}

TEST_F(OutputFile, KeepsLinksAndPermissions) {
  fs::permissions(path("a"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("a", path("link"));
  write_new("link", [](cli::OutputFile& output) { output.commit(); });
  EXPECT_EQ(read("a"), "new");
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(fs::status(path("a")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(OutputFile, ReplacesOnlyOrdinaryFiles) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  EXPECT_THROW(write_new("pipe", [](cli::OutputFile& output) { output.commit(); }), cli::Failure);
  EXPECT_TRUE(fs::is_fifo(path("pipe")));
}

TEST_F(OutputFile, LeavesNothingAfterASignal) {
  for (int signal : {SIGTERM, SIGUSR1, SIGUSR2, SIGALRM})
    EXPECT_EXIT(write_new("a", [&](cli::OutputFile&) { std::raise(signal); }), testing::KilledBySignal(signal), "");
  EXPECT_EQ(read("a"), "old");
  EXPECT_EQ(files(), std::set<std::string>{"a"});
}

TEST_F(OutputFile, LeavesNothingAfterTheJobIsAborted) {
  const auto abort_job = [](cli::OutputFile&) { cli::Job().abort({1, "a rank stalled"}); };
  EXPECT_EXIT(write_new("a", abort_job), testing::ExitedWithCode(1), "wefft: a rank stalled");
  EXPECT_EQ(files(), std::set<std::string>{"a"});
}

}  // namespace
}  // namespace wefft::test
