// Timing and checking one plan.
#pragma once

#include "bench/harness/reference.hpp"
#include "bench/harness/row.hpp"
#include "runtime/measure/plan_arrays.hpp"
#include "runtime/measure/timeline.hpp"

namespace wefft::bench {

/// A plan's arrays on the local ranks. All but `arguments` are collective.
class Trial {
 public:
  Trial(const Context& context, Plan& plan, const Reference& reference);

  /// Runs once on fresh data into NaNs, and returns the error.
  double check(Direction direction);
  /// Checks, and times the whole and each step.
  Row measure(const std::string& name, Direction direction);
  Timeline typical_timeline(Direction direction, double ms) { return arrays_.typical_timeline(direction, ms); }
  std::vector<Arguments> arguments(Direction direction, Stream stream = nullptr) const {
    return arrays_.arguments(direction, stream);
  }

 private:
  void time_steps(Direction direction, Row& row);

  const Context& context_;
  Plan& plan_;
  detail::PlanState& state_;
  const Reference& reference_;
  PlanArrays arrays_;
};

}  // namespace wefft::bench
