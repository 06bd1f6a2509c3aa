// Predicts how long a plan takes, from the machine's speeds. docs/cost-model.md describes the model.
#pragma once

#include <vector>

#include "planner/model/demand.hpp"
#include "planner/planner.hpp"

namespace wefft {

/// From the start of an execution.
struct ModelledSpan {
  double start_ms = 0;
  double end_ms = 0;
};

/// One execution, on the slowest rank.
double modelled_ms(const Blueprint& blueprint, Direction direction);

/// For each step of one of the blueprint's programs, if other ranks keep pace with this one. Ranks that share a GPU
/// do each step together, so a span is that of them all.
std::vector<ModelledSpan> modelled_steps(const Blueprint& blueprint, const Program& program);

/// A step of any pipeline.
struct ModelledTask {
  Demand demand;
  /// Exchanges run one after another, and so do all other tasks. The two queues share the memory's bandwidth.
  bool is_exchange = false;
  /// Earlier tasks.
  std::vector<int> after = {};
  /// It first waits for a signal from another GPU or process.
  bool is_signalled = false;
};

std::vector<ModelledSpan> modelled_spans(const Machine& machine, const std::vector<ModelledTask>& tasks);

/// When the last one ends.
double end_ms(const std::vector<ModelledSpan>& spans);

}  // namespace wefft
