// Plans on ranks, and their executions on data that starts and ends in host memory.
#pragma once

#include <functional>

#include "cli/job/job.hpp"
#include "cli/npy/host_block.hpp"
#include "cli/request/command_line.hpp"
#include "wefft/plan.hpp"

namespace wefft::cli {

/// Plans where and how the command line says. Collective.
Plan plan_on_ranks(const CommandLine& line, const Job& job, const Problem& problem, const PlanOptions& options);
Context context_of(const Plan& plan);
/// Names the problem and where it runs.
std::string describe(const Plan& plan);

/// These are for the array that the direction `reader` reads. `local` counts this process's ranks.
Layout layout_read_by(const Plan& plan, Direction reader, int local);
HostBlock block_of_problem(const Problem& problem, Direction reader, const Layout& layout);

/// One execution of a plan, on arrays of its own.
class HostTransform {
 public:
  /// Has `fill` make the source from blocks of zeros, for one local rank at a time.
  HostTransform(Plan& plan, Direction direction, const std::function<void(HostBlock&)>& fill);

  Array<std::byte>& source() { return arrays_.front(); }
  Array<std::byte>& target() { return arrays_.back(); }

  /// Do not call this `together`: if it fails on one process, the others are stuck in an exchange and cannot agree.
  void enqueue(const std::vector<Binding>& bindings = {});
  /// Synchronize the context before this is called.
  HostBlock result(int local) const;

 private:
  Plan& plan_;
  Direction direction_;
  /// The source comes first and the target last. In place, they are one array.
  std::vector<Array<std::byte>> arrays_;
};

}  // namespace wefft::cli
