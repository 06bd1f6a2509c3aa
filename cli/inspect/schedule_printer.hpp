// A schedule as text. docs/architecture.md explains the notation.
#pragma once

#include <string>
#include <string_view>

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Observes the passes, and prints one direction's schedule after each that changes it.
class PassLog {
 public:
  explicit PassLog(Direction direction) : direction_(direction) {}

  void operator()(std::string_view pass, const Schedule& schedule);
  const std::string& text() const { return text_; }

 private:
  Direction direction_;
  std::string text_;
  std::string last_;
};

}  // namespace wefft
