// A plan for data that starts and ends in host memory.
#pragma once

#include <functional>

#include "cli/job/job.hpp"
#include "cli/npy/host_block.hpp"
#include "cli/request/command_line.hpp"
#include "wefft/plan.hpp"

namespace wefft::cli {

/// Makes a block of zeros, for the array that the direction `reader` reads.
HostBlock block_of_problem(const Problem& problem, Direction reader, const Layout& layout);

class HostTransform {
 public:
  /// Plans where and how the command line says. Collective.
  HostTransform(const Job& job, const CommandLine& line, const Problem& problem, const PlanOptions& options);

  /// Names the problem and where it runs.
  std::string describe() const;
  Plan& plan() { return plan_; }
  const Context& context() const { return context_; }

  /// These are for the array that the direction `reader` reads. `local` counts this process's ranks.
  Layout layout_read_by(Direction reader, int local) const;
  HostBlock block_read_by(Direction reader, int local) const;
  Array<std::byte> array_read_by(Direction reader) const;

  /// Has `fill` make the source and gives `take` the result, for one local rank at a time. Collective; `take`
  /// may be too.
  void execute(Direction direction, const std::function<void(HostBlock&)>& fill,
               const std::function<void(HostBlock)>& take, const std::vector<Binding>& bindings = {});

 private:
  const Job& job_;
  Problem problem_;
  Context context_;
  Plan plan_;
};

}  // namespace wefft::cli
