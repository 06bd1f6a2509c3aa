// The test program's own process: its set-up and its environment.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace wefft::test {

/// Starts GoogleTest, keeps kernels out of the user's own cache, and ends the process if one test hangs:
/// WEFFT_TEST_TIMEOUT is the limit in seconds.
void initialize_tests(int& argc, char** argv);

/// After the tests, prints the line by which ctest tells that none of them could run here.
void say_if_all_were_skipped();

std::filesystem::path this_program();

/// Sets an environment variable until it goes out of scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  const char* name_;
  std::optional<std::string> before_;
};

}  // namespace wefft::test
