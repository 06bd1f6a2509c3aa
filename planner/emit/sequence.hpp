// The steps that a schedule unrolls into, and what each waits for: on its own rank, and on the ranks it trades with.
#pragma once

#include <map>
#include <vector>

#include "planner/ir/sliced_run.hpp"

namespace wefft {

/// Each queue runs its steps in order. A rank has a queue for kernels and one for exchanges; each GPU of a streaming
/// program has one for kernels, one for uploads and one for downloads.
class Sequence {
 public:
  /// Makes the steps, without their work. Each costs O(the rank's peers).
  Sequence(const Schedule& schedule, int rank);

  std::vector<Step> steps;

  /// The place among `steps` of one of a node's own steps.
  int step_of(int node, int own) const { return step_of_[node][own]; }

 private:
  enum class Queue { kernels, exchanges, uploads, downloads };
  enum class Among { all, peers, non_peers };

  Queue queue_of(int node) const;
  int last_step_of(int node) const { return step_of_[node].back(); }
  /// The step after which a node has done this part.
  int end_of_part(int node, int part) const { return step_of(node, schedule_.nodes[node].split.last_step_of(part)); }
  bool is_among(int rank, Among among) const;
  /// The other ranks whose blocks in `theirs` meet this rank's in `own`.
  std::vector<int> partners(const Extents& shape, const Distribution& own, const Distribution& theirs,
                            Among among) const;

  void unroll();
  void add_part(int node, int part);
  void add_ring(const SlicedRun& run);
  /// `lag` is given if the run's result takes the memory of its source.
  void add_slice(const SlicedRun& run, int node, int own, std::optional<int> lag);
  Step step_after_previous_node(int node, int own) const;
  void add_step(Step step, Queue queue, int gpu = 0);
  /// The last node up to `writer` that reads another value from the memory of `value`, or -1.
  int last_reader_of_place(int value, int writer) const;
  /// The last step that reads the place of a slice of `value` before `writer` stores it, or -1.
  int last_reader_of_slot(int value, int writer, int part) const;
  void drop_repeated_signals();
  void order_stores(int writer, int producer, Among among);
  void order_loads(int reader);
  /// Step `waiter` waits for step `signaller` of the ranks `awaited`, as the ranks `waiting` do for this rank's.
  void order(int waiter, int signaller, const std::vector<int>& awaited, const std::vector<int>& waiting);

  const Schedule& schedule_;
  int rank_;
  /// Ranks in different processes reach into each other, so executions start and end with signals.
  bool signals_ = false;
  std::vector<std::vector<int>> step_of_;
  /// For each node, the step of its last part on each GPU.
  std::vector<std::vector<int>> final_steps_;
  std::vector<Queue> queue_of_step_;
  std::map<std::pair<Queue, int>, int> last_in_queue_;
};

}  // namespace wefft
