// An environment variable that names an empty folder for a while, so that a benchmark starts cold and leaves nothing.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>

#include "codegen/files.hpp"

namespace wefft::bench {

class ScratchVariable {
 public:
  explicit ScratchVariable(const char* name) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    setenv(name, folder_.path().c_str(), /*replace=*/1);
  }
  ScratchVariable(const ScratchVariable&) = delete;
  ScratchVariable& operator=(const ScratchVariable&) = delete;
  ~ScratchVariable() { before_ ? setenv(name_, before_->c_str(), /*replace=*/1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
  ScratchFolder folder_{temporary_folder()};
};

}  // namespace wefft::bench
