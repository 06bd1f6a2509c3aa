// The kernel cache on disk. Plans are made in new processes, which hold no kernels in memory.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "codegen/files.hpp"
#include "tests/runtime/common.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {
namespace {

namespace fs = std::filesystem;

class CacheClient : public BackendTest {};
WEFFT_TEST_ON(kEachDevice, CacheClient);

TEST_P(CacheClient, Transforms) { expect_right(make_context(1), {.shape = {4, 2}, .kind = {c2c, Kind::none}}); }

class Cache : public BackendTest {
 protected:
  /// Runs the test above in that many processes at once.
  static void expect_clients_to_succeed(int processes, const fs::path& cache) {
    const ScopedVariable cache_folder("WEFFT_CACHE_DIR", cache);
    const ScopedVariable total_shards("GTEST_TOTAL_SHARDS", "1");
    const ScopedVariable shard_index("GTEST_SHARD_INDEX", "0");
    std::string program = this_program();
    std::string filter = "--gtest_filter=CacheClient.Transforms/" + testing::PrintToString(GetParam());
    std::string brief = "--gtest_brief=1";
    char* const command[] = {program.data(), filter.data(), brief.data(), nullptr};

    std::vector<pid_t> children(processes);
    for (pid_t& child : children) ASSERT_EQ(posix_spawn(&child, command[0], nullptr, nullptr, command, environ), 0);
    for (pid_t child : children) {
      int status = -1;
      waitpid(child, &status, 0);
      EXPECT_EQ(status, 0);
    }
  }

  /// A file that was written again, even with the same bytes, has another time.
  std::map<fs::path, fs::file_time_type> entries() const {
    std::map<fs::path, fs::file_time_type> found;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(cache())) {
      if (entry.is_regular_file()) found[entry.path()] = entry.last_write_time();
    }
    return found;
  }

  const fs::path& cache() const { return scratch_.path(); }

 private:
  ScratchFolder scratch_{fs::temp_directory_path()};
};
WEFFT_TEST_ON(kEachDevice, Cache);

TEST_P(Cache, EightProcessesRaceToFillIt) {
  expect_clients_to_succeed(8, cache());
  const auto after_race = entries();
  expect_clients_to_succeed(1, cache());
  EXPECT_TRUE(entries() == after_race) << "a warm cache was written";
  EXPECT_EQ(after_race.size(), 2U) << "there should be one kernel for each direction, and no temporary file";
}

TEST_P(Cache, DamagedEntriesAreReplaced) {
  expect_clients_to_succeed(1, cache());
  const auto sound = entries();
  ASSERT_EQ(sound.size(), 2U);
  const fs::path truncated = sound.begin()->first;
  const fs::path overwritten = sound.rbegin()->first;
  const std::uintmax_t full_size = fs::file_size(truncated);
  fs::resize_file(truncated, full_size / 2);
  std::fstream(overwritten).seekp(static_cast<std::streamoff>(fs::file_size(overwritten) / 2)) << "not what was there";
  const auto damaged = entries();

  expect_clients_to_succeed(1, cache());
  EXPECT_GT(fs::file_size(truncated), full_size / 2);
  EXPECT_TRUE(entries().at(overwritten) != damaged.at(overwritten)) << "a corrupt kernel was loaded";
}

TEST_P(Cache, MayBeUnwritable) {
  fs::path folder = cache() / "read-only";
  if (geteuid() == 0) {
    // Permissions do not bind root, but nobody can make a folder inside a file.
    std::ofstream(folder) << "a file";
    folder /= "cache";
  } else {
    fs::create_directory(folder);
    fs::permissions(folder, fs::perms::owner_read | fs::perms::owner_exec);
  }
  expect_clients_to_succeed(1, folder);
}

TEST_P(Cache, MayHaveAnyName) {
  expect_clients_to_succeed(1, cache() / "new folder" / "it's \"$(false)\"; -o");
  EXPECT_EQ(entries().size(), 2U);
}

}  // namespace
}  // namespace wefft::test
