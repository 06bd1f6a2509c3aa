// Runs the built programs as a user would, from a shell in a scratch folder.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <ostream>
#include <set>
#include <string>
#include <string_view>

#include "codegen/files.hpp"
#include "tests/support/field.hpp"

namespace wefft::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

testing::AssertionResult succeeds(const Outcome& outcome);
/// Whether it ends with `status` and exactly one message from wefft, which has each of `phrases`.
testing::AssertionResult fails(const Outcome& outcome, int status, std::initializer_list<std::string_view> phrases);

int occurrences(std::string_view text, std::string_view phrase);

/// A .npy file of format `version`, made without the code under test.
std::string npy_bytes(std::string dictionary, std::string_view data, int version = 1);

class ShellTest : public testing::Test {
 protected:
  /// `wefft`, `nas_ft` and `launch` are on the path.
  Outcome shell(const std::string& command) const;

  std::string path(const std::string& name) const { return folder_.path() / name; }
  void write(const std::string& name, std::string_view bytes) const { write_file(path(name), bytes); }
  std::string read(const std::string& name) const { return read_file(path(name)); }
  std::set<std::string> files() const;

  /// As float64 or complex128, with a batch axis if there are several members.
  void save(const std::string& name, const Field& field, bool is_complex) const;
  /// Whether the file has NumPy's type `descr`, and the field's shape and values. It may have a sphere's mark.
  testing::AssertionResult holds(const std::string& name, const Field& field, const std::string& descr) const;

 private:
  ScratchFolder folder_{testing::TempDir()};
  ScratchFolder streams_{testing::TempDir()};
};

}  // namespace wefft::test
