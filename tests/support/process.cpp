#include "tests/support/process.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace wefft::test {
namespace {

// SIGALRM's default action ends the process even where every thread is stuck in a driver.
class Watchdog : public testing::EmptyTestEventListener {
  static unsigned limit_in_seconds() {
    const char* limit = std::getenv("WEFFT_TEST_TIMEOUT");
    return limit != nullptr ? std::stoul(limit) : 300;
  }

  void OnTestStart(const testing::TestInfo& /*test*/) override { alarm(limit_in_seconds()); }
};

}  // namespace

void initialize_tests(int& argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new Watchdog);
  const std::filesystem::path cache = this_program().parent_path().parent_path() / "test-cache";
  setenv("WEFFT_CACHE_DIR", cache.c_str(), /*replace=*/0);
  // Tests must neither follow the user's tunings nor add to them.
  setenv("WEFFT_TUNING_DIR", (cache.parent_path() / "no-tunings").c_str(), /*replace=*/1);
}

void say_if_all_were_skipped() {
  const testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  if (tests.skipped_test_count() > 0 && tests.skipped_test_count() == tests.test_to_run_count())
    std::puts("Every test was skipped.");
}

std::filesystem::path this_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

ScopedVariable::ScopedVariable(const char* name, const std::string& value) : name_(name) {
  if (const char* before = std::getenv(name)) before_ = before;
  setenv(name, value.c_str(), /*replace=*/1);
}

ScopedVariable::~ScopedVariable() {
  if (before_) {
    setenv(name_, before_->c_str(), /*replace=*/1);
  } else {
    unsetenv(name_);
  }
}

}  // namespace wefft::test
