#include "planner/verify/step_order.hpp"

#include "planner/base/fail.hpp"

namespace wefft {

std::string name_of_step(std::span<const Program> programs, StepId id) {
  return fmt::format("rank {}, step {} ({}){}", programs[id.program].rank, id.step,
                     programs[id.program].steps[id.step].label, id.execution == 0 ? "" : " of the next execution");
}

void require_of_step(bool holds, std::span<const Program> programs, StepId id, std::string_view complaint) {
  if (!holds) fail<InternalError>("the program is wrong: {} {}", name_of_step(programs, id), complaint);
}

StepOrder::StepOrder(std::span<const Program> programs)
    : programs_(count(programs)), steps_(count(programs.front().steps)) {
  const bool has_all = programs_ == programs.front().ranks;
  const int per_execution = programs_ * steps_;
  // The last node stands for the end of a graph that all ranks share.
  const int boundary = 2 * per_execution;
  std::vector<std::vector<int>> parents(boundary + 1);
  for (int execution = 0; execution < 2; ++execution) {
    for (int index = 0; index < programs_; ++index) {
      const Program& program = programs[index];
      for (int step = 0; step < steps_; ++step) {
        std::vector<int>& own = parents[node({index, step, execution})];
        for (const Dependency& after : program.steps[step].after) {
          if (after.step < 0 || after.step >= steps_ || after.rank < 0 || after.rank >= program.ranks) {
            fail<InternalError>("rank {}, step {} waits for a step that does not exist", program.rank, step);
          }
          if (has_all || after.rank == program.rank)
            own.push_back(node({has_all ? after.rank : 0, after.step, execution}));
        }
        if (execution == 0) {
          parents[boundary].push_back(node({index, step, 0}));
        } else if (program.shares_graph) {
          own.push_back(boundary);
        } else {
          for (int earlier = 0; earlier < steps_; ++earlier) own.push_back(node({index, earlier, 0}));
        }
      }
    }
  }
  ancestors_.resize(parents.size());
  std::vector<bool> entered(parents.size());
  for (int index = 0; index < boundary; ++index) visit(index, parents, entered);
}

void StepOrder::visit(int node, const std::vector<std::vector<int>>& parents, std::vector<bool>& entered) {
  if (!ancestors_[node].empty()) return;
  if (entered[node]) fail<InternalError>("the steps wait for each other in a cycle");
  entered[node] = true;
  std::vector<std::uint64_t> found(ceil_div(count(parents), kWordBits));
  for (int parent : parents[node]) {
    visit(parent, parents, entered);
    found[parent / kWordBits] |= std::uint64_t{1} << parent % kWordBits;
    for (std::size_t word = 0; word < found.size(); ++word) found[word] |= ancestors_[parent][word];
  }
  ancestors_[node] = std::move(found);
}

}  // namespace wefft
