// Predicts how long a plan takes, from the machine's speeds. docs/cost-model.md describes the model.
#pragma once

#include <vector>

#include "planner/model/demand.hpp"
#include "planner/planner.hpp"

namespace wefft {

/// The times count from the start of an execution.
struct ModelledSpan {
  double start_ms = 0;
  double end_ms = 0;
};

/// The time of one execution on the slowest rank.
double modelled_ms(const Blueprint& blueprint, Direction direction);

/// Returns a span for each step of the program, assuming that the other ranks keep pace. Ranks that share a GPU do each
/// step together, so a span covers them all.
std::vector<ModelledSpan> modelled_steps(const Blueprint& blueprint, const Program& program);

/// A step as the model sees it. Published results are modelled from such tasks too, without a program.
struct ModelledTask {
  Demand demand;
  /// Exchanges run one after another, and so do all other tasks. The two queues share the memory's bandwidth.
  bool is_exchange = false;
  /// The earlier tasks that this one waits for.
  std::vector<int> after = {};
  /// The task first waits for a signal from another GPU or process.
  bool is_signalled = false;
  /// It is a kernel that keeps some of the GPU to itself, and leaves the rest to the other queue.
  bool leaves_room = false;
};

std::vector<ModelledSpan> modelled_spans(const Machine& machine, const std::vector<ModelledTask>& tasks);

/// The time at which the last span ends.
double end_ms(const std::vector<ModelledSpan>& spans);

}  // namespace wefft
