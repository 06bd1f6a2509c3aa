// Which steps are sure to finish before which, across ranks and across two executions in a row.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "planner/ir/program.hpp"

namespace wefft {

struct StepId {
  /// The index of the step's program among those that are checked.
  int program = 0;
  int step = 0;
  int execution = 0;

  bool operator==(const StepId&) const = default;
};

/// Names a step for a message, as in "rank 2, step 1 (pack)".
std::string name_of_step(std::span<const Program> programs, StepId id);
/// Throws `InternalError` unless the condition holds. The complaint follows the step's name.
void require_of_step(bool holds, std::span<const Program> programs, StepId id, std::string_view complaint);

class StepOrder {
 public:
  /// Dependencies on ranks that are not among `programs` are left out. Throws `InternalError` for a cycle.
  explicit StepOrder(std::span<const Program> programs);

  bool precedes(StepId earlier, StepId later) const {
    return (ancestors_[node(later)][node(earlier) / kWordBits] >> node(earlier) % kWordBits & 1) != 0;
  }

 private:
  static constexpr int kWordBits = 64;

  int node(StepId id) const { return (id.execution * programs_ + id.program) * steps_ + id.step; }
  void visit(int node, const std::vector<std::vector<int>>& parents, std::vector<bool>& entered);

  int programs_;
  int steps_;
  /// Each step of each execution has a bit set, with a bit for every step that precedes it.
  std::vector<std::vector<std::uint64_t>> ancestors_;
};

}  // namespace wefft
