// What `wefft bench` does.
#pragma once

#include <optional>
#include <string>

#include "wefft/plan.hpp"

namespace wefft::bench {

struct Request {
  Context context;
  /// Either this, or a suite.
  std::optional<Problem> problem = {};
  PlanOptions options = {};
  Direction direction = Direction::forward;
  std::string suite = {};
  /// Only the suite's cases whose names contain this.
  std::string filter = {};
  bool json = false;
  /// False on all processes but one.
  bool prints = true;
};

/// False if a row's result was wrong.
bool run(const Request& request);

}  // namespace wefft::bench
