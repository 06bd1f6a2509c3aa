// What a plan's results and times are compared with.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "runtime/measure/plan_arrays.hpp"

namespace wefft::bench {

/// Returns the time of a plain copy of so many bytes of random data, on the first local rank.
double time_pass(const Context& alone, Index bytes);

/// In one process, the values are a random field and the baseline's spectrum of it. Between processes, and without
/// a baseline, they are `KnownValues`. A problem that is not cuFFT's plain transform has no baseline, only a pass.
class Reference {
 public:
  /// The first process times the undistributed transform, if asked, while the others wait. Collective.
  Reference(const Context& context, const Problem& problem, bool with_baseline);

  /// Whether it is also the reference of `problem`.
  bool serves(const Problem& problem, bool with_baseline) const;

  /// Does `work` once, which runs the plan on the arrays. Collective.
  double error_of(PlanArrays& arrays, Direction direction, const Work& work) const;
  std::optional<double> pass_ms() const { return pass_ms_; }
  std::optional<double> baseline_ms(Direction direction) const { return baseline_ms_[static_cast<int>(direction)]; }

 private:
  void run_baseline(const Context& alone, const Problem& problem);

  /// Problems with the same baseline and pass have the same subject.
  std::string subject_;
  Memory spectrum_;
  std::optional<double> pass_ms_;
  std::array<std::optional<double>, 2> baseline_ms_;
};

}  // namespace wefft::bench
