// The steps that a schedule unrolls into, and what each waits for: on its own rank, and on the ranks it trades with.
#pragma once

#include <array>
#include <vector>

#include "planner/ir/schedule.hpp"

namespace wefft {

class Sequence {
 public:
  /// Makes the steps, without their work. Costs O(the rank's peers) for each. They follow the `earlier` ones.
  Sequence(const Schedule& schedule, int rank, std::vector<Step> earlier = {});

  std::vector<Step> steps;

  /// The step that does this chunk of an operation.
  int step_of(int operation, int chunk) const { return step_of_[operation][chunk]; }

 private:
  enum class Among { all, peers, strangers };

  int last_step_of(int operation) const { return step_of_[operation].back(); }
  /// The other ranks whose blocks in `theirs` meet this rank's in `own`.
  std::vector<int> partners(const Extents& shape, const Distribution& own, const Distribution& theirs,
                            Among among) const;

  void unroll();
  void add_step(Step step);
  void add_signal_step(const char* label);
  void order_stores(int writer, int array, Among among);
  void order_loads(int reader);
  /// Step `waiter` waits for step `signaller` of the ranks `awaited`, as the ranks `waiting` do for this rank's.
  void order(int waiter, int signaller, const std::vector<int>& awaited, const std::vector<int>& waiting);

  const Schedule& schedule_;
  int rank_;
  /// Ranks in different processes reach into each other, so executions start and end with signals.
  bool signals_;
  int first_step_;
  std::vector<std::vector<int>> step_of_;
  /// Of each queue: the kernels', and the exchanges'.
  std::array<int, 2> last_in_queue_{-1, -1};
};

}  // namespace wefft
