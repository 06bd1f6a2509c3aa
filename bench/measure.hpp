// Timing and checking one plan against the undistributed transform of the same random array.
#pragma once

#include <array>

#include "bench/row.hpp"
#include "runtime/state.hpp"

namespace wefft::bench {

/// The baseline's times and spectrum. Every process has its own, on its first rank's device.
class Reference {
 public:
  Reference(const Context& context, const Problem& problem);

  /// Whether it is also the reference of `problem`.
  bool serves(const Problem& problem) const;

  const void* spectrum() const { return spectrum_.get(); }
  double pass_ms() const { return pass_ms_; }
  double baseline_ms(Direction direction) const { return baseline_ms_[static_cast<int>(direction)]; }

 private:
  Problem problem_;
  Context alone_;
  Memory spectrum_;
  double pass_ms_ = 0;
  std::array<double, 2> baseline_ms_{};
};

/// A plan's arrays on the local ranks.
class Trial {
 public:
  Trial(const Context& context, Plan& plan, const Reference& reference);

  /// Runs once on fresh data into NaNs, and returns the error.
  double check(Direction direction);
  /// Checks, and times the whole and each step.
  Row measure(const std::string& name, Direction direction);
  std::vector<Arguments> arguments(Direction direction, Stream stream = nullptr) const;

 private:
  std::vector<StepTime> time_steps(Direction direction);

  const Context& context_;
  Plan& plan_;
  detail::PlanState& state_;
  const Reference& reference_;
  /// By the direction that reads them, and by local rank.
  std::array<std::vector<Memory>, 2> arrays_;
};

double tolerance(Precision precision);

}  // namespace wefft::bench
