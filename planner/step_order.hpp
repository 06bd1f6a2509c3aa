// Which steps are sure to finish before which, across ranks and across two executions in a row.
#pragma once

#include <span>
#include <vector>

#include "planner/program.hpp"

namespace wefft {

struct StepId {
  /// An index into the programs.
  int program = 0;
  int step = 0;
  int execution = 0;

  bool operator==(const StepId&) const = default;
};

class StepOrder {
 public:
  /// Dependencies on ranks that are not among `programs` are left out. Throws `InternalError` for a cycle.
  explicit StepOrder(std::span<const Program> programs);

  bool precedes(StepId earlier, StepId later) const { return ancestors_[node(later)][node(earlier)]; }

 private:
  int node(StepId id) const { return (id.execution * programs_ + id.program) * steps_ + id.step; }
  void visit(int node, const std::vector<std::vector<int>>& parents, std::vector<bool>& entered);

  int programs_;
  int steps_;
  std::vector<std::vector<bool>> ancestors_;
};

}  // namespace wefft
