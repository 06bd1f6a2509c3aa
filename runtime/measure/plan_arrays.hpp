// Arrays on which a plan is checked and timed.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "runtime/measure/array_tools.hpp"

namespace wefft {

/// The array of known_spectrum.hpp and its spectrum, on each local rank's device.
class KnownValues {
 public:
  /// Collective.
  KnownValues(const Context& context, const Problem& problem);

  WholeArray of(Direction reader, int local = 0) const;

 private:
  /// By the direction that reads the array, and by local rank.
  std::array<std::vector<Memory>, 2> factors_;
};

struct StepTimes {
  struct Entry {
    /// The program's steps that are chunks of one.
    std::vector<int> chunks;
    double ms = 0;
  };
  std::vector<Entry> steps;
  /// Between processes: the execution that the times are from.
  Timeline timeline;
};

/// All but `arguments` are collective.
class PlanArrays {
 public:
  /// The plan must outlive this.
  explicit PlanArrays(Plan& plan);

  std::vector<Arguments> arguments(Direction direction, Stream stream = nullptr) const;

  /// The array that `reader` reads, as a local rank can reach it. The spectrum is unscaled.
  using Values = std::function<WholeArray(Direction reader, int local)>;

  /// Runs once on fresh data into NaNs, and returns the relative L2 error.
  double error_of(Direction direction, const Values& values);
  void fill_at_random();
  /// Some of the steps, with nothing around them. Between processes they must not be exchanges.
  double time_alone(Direction direction, const std::vector<int>& steps, double care = 1);
  /// The median of a few executions that take about `ms` each, by the time at which they end.
  Timeline typical_timeline(Direction direction, double ms);
  /// Each step of an execution that takes about `ms`. Between processes, the plan must have run before.
  StepTimes time_steps(Direction direction, double ms, double care = 1);

 private:
  template <class Visit>
  void for_each_block(Direction reader, const Values& values, double scale, Visit visit) const;

  Plan& plan_;
  detail::PlanState& state_;
  Context context_;
  /// By the direction that reads them, and by local rank.
  std::array<std::vector<Memory>, 2> arrays_;
};

}  // namespace wefft
