// When each step ran on each rank, and the figures that follow from that.
#pragma once

#include <vector>

#include "runtime/measure/plan_arrays.hpp"

namespace wefft::bench {

/// Runs a few executions of about `ms` each, and returns the median one. It has every rank of the context. Collective.
Timeline typical_timeline(const PlanArrays& arrays, Direction direction, double ms);

struct StepTimes {
  struct Entry {
    /// The indices of the program's steps that are chunks of the same work.
    std::vector<int> chunks;
    double ms = 0;
  };
  std::vector<Entry> steps;
  /// The execution that the times are from. It is empty in a local context, where each step is timed alone.
  Timeline timeline;
};

/// Times each step of an execution that takes about `ms`. Between processes, the plan must have run before. Collective.
StepTimes time_steps(PlanArrays& arrays, Direction direction, double ms, double care = 1);

struct Shares {
  double compute_ms = 0;
  double transfer_ms = 0;
};

/// Divides the time of a program without chunks. An exchange counts from when the last rank reaches it, since until
/// then the others wait for computation.
Shares shares_of(const Program& program, const Timeline& timeline);

}  // namespace wefft::bench
