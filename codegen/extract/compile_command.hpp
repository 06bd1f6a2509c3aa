// The command with which the build compiles a source: GCC's, or that of a compiler with the same flags.
#pragma once

#include <string>
#include <vector>

namespace wefft::extract {

class CompileCommand {
 public:
  /// `words` may start with a launcher, such as ccache.
  explicit CompileCommand(std::vector<std::string> words) : words_(std::move(words)) {}

  bool has(const std::string& word) const;
  /// Returns the word after the last `flag`, or an empty string.
  std::string value_of(const std::string& flag) const;

  /// Returns a command with which Clang reads the source as this one does. `system_folders` are the compiler's own
  /// include path.
  std::vector<std::string> for_clang(const std::vector<std::string>& system_folders) const;

  /// Runs the compiler and returns its exit status. Unless it is empty, `source` replaces the command's own.
  int run(const std::string& source = {}) const;

 private:
  std::vector<std::string> words_;
};

}  // namespace wefft::extract
