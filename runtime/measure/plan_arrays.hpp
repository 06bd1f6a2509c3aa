// Arrays on which a plan is checked and timed.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "runtime/measure/fingerprint.hpp"
#include "runtime/measure/timer.hpp"

namespace wefft {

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

  /// These run once on fresh data into NaNs, and return the relative L2 error. The data is that of `KnownValues`, or
  /// random bits in a reshape. A pipeline is compared with the one that has cuFFT and its operators apart.
  double error_of(Direction direction);
  /// The same for `work`, which stands in for the plan on its arrays.
  double error_of(Direction direction, const Work& work);
  /// The data is the random field, and `spectrum` its unscaled transform: dense, and readable from every local rank.
  double error_against(Direction direction, const void* spectrum);
  /// Of a pipeline's result and sums, after one run on random arrays. A parameter that has no value is 1, and a
  /// structure is zeros.
  std::vector<Fingerprint> fingerprints() { return fingerprints(execution(Direction::forward)); }
  /// The same, for others to be compared with: a second run finds which of them are noise.
  std::vector<Fingerprint> reference() { return reference(execution(Direction::forward), plan_.problem()); }
  void fill_at_random();
  /// Some of the steps, with nothing around them. Between processes they must not be exchanges.
  double time_alone(Direction direction, const std::vector<int>& steps, double care = 1);
  /// The median of a few executions that take about `ms` each, by the time at which they end.
  Timeline typical_timeline(Direction direction, double ms);
  /// Each step of an execution that takes about `ms`. Between processes, the plan must have run before.
  StepTimes time_steps(Direction direction, double ms, double care = 1);

 private:
  using Values = std::function<BlockValues(const Share& share)>;

  void for_each_block(Direction reader, const Values& values, double scale,
                      const std::function<void(const BlockView&)>& visit) const;
  void run_on(Direction direction, const Values& source, const Work& work, double scale = 1);
  Work execution(Direction direction) const;
  double error_in_result(Direction direction, const Values& expected, double scale) const;
  double error_in_projections(const KnownValues& known) const;
  double error_of_pipeline(const Work& work);
  std::vector<Fingerprint> fingerprints(const Work& work, double scale = 1);
  std::vector<Fingerprint> reference(const Work& work, const Problem& problem);
  std::vector<BlockView> port_blocks(int port) const;
  void fill_ports();

  Plan& plan_;
  detail::PlanState& state_;
  Context context_;
  /// By the direction that reads them, and by local rank.
  std::array<std::vector<Memory>, 2> arrays_;
  /// By port and local rank. Parameters have none.
  std::vector<std::vector<Memory>> ports_;
};

}  // namespace wefft
