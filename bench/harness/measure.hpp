// Timing and checking one plan.
#pragma once

#include "bench/harness/reference.hpp"
#include "bench/harness/row.hpp"
#include "bench/harness/step_times.hpp"

namespace wefft::bench {

/// Adds what every row of a plan has: its steps, the bytes that it sends, and its modelled time. `row.ms` must be set.
/// `care` scales how long each step is timed. Collective.
StepTimes add_steps(PlanArrays& arrays, Direction direction, Row& row, double care = 1);

/// A plan's arrays on the local ranks. All but `arguments` are collective.
class Trial {
 public:
  Trial(const Context& context, Plan& plan, const Reference& reference);

  /// Checks, and times the whole and each step.
  Row measure(const std::string& name, Direction direction, Launch launch = Launch::direct);
  const PlanArrays& arrays() const { return arrays_; }
  std::vector<Arguments> arguments(Direction direction, Stream stream = nullptr) const {
    return arrays_.arguments(direction, stream);
  }

 private:
  /// These set the row's time and error.
  void time_calls(Direction direction, Row& row);
  void time_replays(Direction direction, Row& row);

  const Context& context_;
  Plan& plan_;
  detail::PlanState& state_;
  const Reference& reference_;
  PlanArrays arrays_;
};

}  // namespace wefft::bench
