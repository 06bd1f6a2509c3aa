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
    cli::OutputFiles output(alone);
    output.add(path(name), 3, "new");
    finish(output);
  }
};

TEST_F(OutputFile, ChangesNothingUntilItIsCommitted) {
  write_new("a", [&](cli::OutputFiles& output) {
    output.add(path("b"), 1);
    EXPECT_EQ(files().size(), 3U);
  });
  EXPECT_EQ(read("a"), "old");
  EXPECT_EQ(files(), std::set<std::string>{"a"});
}

TEST_F(OutputFile, KeepsLinksAndPermissions) {
  fs::permissions(path("a"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("a", path("link"));
  write_new("link", [](cli::OutputFiles& output) { output.commit(); });
  EXPECT_EQ(read("a"), "new");
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(fs::status(path("a")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(OutputFile, ReplacesOnlyOrdinaryFiles) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  EXPECT_THROW(write_new("pipe", [](cli::OutputFiles& output) { output.commit(); }), cli::Failure);
  EXPECT_TRUE(fs::is_fifo(path("pipe")));
}

TEST_F(OutputFile, LeavesNothingAfterASignal) {
  for (int signal : {SIGTERM, SIGUSR1, SIGUSR2, SIGALRM})
    EXPECT_EXIT(write_new("a", [&](cli::OutputFiles&) { std::raise(signal); }), testing::KilledBySignal(signal), "");
  EXPECT_EQ(read("a"), "old");
  EXPECT_EQ(files(), std::set<std::string>{"a"});
}

TEST_F(OutputFile, LeavesNothingAfterTheJobIsAborted) {
  const auto abort_job = [](cli::OutputFiles&) { cli::Job().abort({1, "a rank stalled"}); };
  EXPECT_EXIT(write_new("a", abort_job), testing::ExitedWithCode(1), "wefft: a rank stalled");
  EXPECT_EQ(files(), std::set<std::string>{"a"});
}

}  // namespace
}  // namespace wefft::test
