// Arrays on which a plan is checked and timed.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "runtime/measure/fingerprint.hpp"
#include "runtime/measure/timer.hpp"

namespace wefft {

/// All methods but `plan`, `arguments` and `execution` are collective.
class PlanArrays {
 public:
  /// The plan must outlive this.
  explicit PlanArrays(Plan& plan);

  detail::PlanState& plan() const { return state_; }
  std::vector<Arguments> arguments(Direction direction, Stream stream = nullptr) const;

  /// Runs once on fresh data into NaNs, and returns the relative L2 error. The data is that of `KnownValues`, or random
  /// bits in a reshape. A pipeline is compared with a plan of it that has cuFFT and each operator in its own kernel.
  double error_of(Direction direction);
  /// Does the same for `work`, which stands in for the plan on its arrays.
  double error_of(Direction direction, const Work& work);
  /// Runs a pipeline on random arrays, and takes the fingerprints of its result and sums. A parameter that has no value
  /// is 1, and a structure is zeros.
  std::vector<Fingerprint> fingerprints() { return fingerprints(execution(Direction::forward)); }
  /// Takes fingerprints for others to be compared with. A second run finds which of them are noise.
  std::vector<Fingerprint> reference() { return reference(execution(Direction::forward), plan_.problem()); }
  void fill_at_random();
  /// Times some of the steps, with nothing around them. Between processes they must not be exchanges.
  double time_alone(Direction direction, const std::vector<int>& steps, double care = 1);

  /// Gives the values of a rank's share of an array.
  using Values = std::function<BlockValues(const Share& share)>;
  /// Fills the source with `scale` times the values, and the target with NaNs. Then it does `work`, and waits.
  void run_on(Direction direction, const Values& source, const Work& work, double scale = 1);
  Work execution(Direction direction) const;
  /// The relative L2 error of the target against `scale` times the expected values.
  double error_in_result(Direction direction, const Values& expected, double scale) const;

 private:
  void for_each_block(Direction reader, const Values& values, double scale,
                      const std::function<void(const BlockView&)>& visit) const;
  double error_in_projections(const KnownValues& known) const;
  double error_of_pipeline(const Work& work);
  std::vector<Fingerprint> fingerprints(const Work& work, double scale = 1);
  std::vector<Fingerprint> reference(const Work& work, const Problem& problem);
  std::vector<BlockView> port_blocks(int port) const;
  void fill_ports();
  void fill_with_ghosts(Direction reader, double scale) const;

  Plan& plan_;
  detail::PlanState& state_;
  Context context_;
  /// The input and the output of each local rank, indexed by the direction that reads them.
  std::array<std::vector<Memory>, 2> arrays_;
  /// The array of each port on each local rank. Parameters have none.
  std::vector<std::vector<Memory>> ports_;
};

}  // namespace wefft
