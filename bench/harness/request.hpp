// What a user asks of `wefft bench`.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "wefft/plan.hpp"

namespace wefft::bench {

struct Request {
  Context context;
  /// Makes another context on the same ranks, with this JSON as its machine. Collective.
  std::function<Context(const std::string&)> context_on;
  /// Makes the plan to time, or loads it. Collective.
  std::function<Plan(const Context&, const Problem&, const PlanOptions&)> make_plan;
  /// The problem to time without a suite. A job's suite takes it in place of its own.
  std::optional<Problem> problem = {};
  PlanOptions options = {};
  Direction direction = Direction::forward;
  std::string suite = {};
  /// Only the suite's cases whose names contain this, or one of its alternatives between bars, are run.
  std::string filter = {};
  bool json = false;
  /// Only one process prints.
  bool prints = true;
  /// A trace is recorded, which needs a problem and no suite.
  bool traces = false;
};

}  // namespace wefft::bench
