// A plan for data that starts and ends in host memory.
#pragma once

#include <functional>

#include "cli/job/job.hpp"
#include "cli/npy/host_block.hpp"
#include "cli/request/command_line.hpp"
#include "wefft/plan.hpp"

namespace wefft::cli {

/// Zeros, for the array that `reader` reads.
HostBlock block_of_problem(const Problem& problem, Direction reader, const Layout& layout);

class HostTransform {
 public:
  /// Plans where and how the command line says. Collective.
  HostTransform(const Job& job, const CommandLine& line, const Problem& problem);

  /// The problem, and where it runs.
  std::string describe() const;
  Plan& plan() { return plan_; }
  /// The first local rank's layout of the array that `direction` writes.
  Layout target_layout(Direction direction) const { return layout(direction == Direction::forward, 0); }

  const Context& context() const { return context_; }

  /// Has `fill` make the source and gives `take` the result, for one local rank at a time. Collective; `take`
  /// may be too.
  void execute(Direction direction, const std::function<void(HostBlock&)>& fill,
               const std::function<void(HostBlock)>& take, const std::vector<Binding>& bindings = {});

 private:
  Layout layout(bool of_output, int local) const;
  HostBlock make_block(bool of_output, int local) const;
  Array<std::byte> make_array(bool of_output) const;

  const Job& job_;
  Problem problem_;
  PlanOptions options_;
  Context context_;
  Plan plan_;
};

}  // namespace wefft::cli
