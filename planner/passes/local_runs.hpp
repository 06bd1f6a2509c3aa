// Between a schedule and the search for factors: finds the transforms that a rank runs in a row, and replaces them.
#pragma once

#include "planner/ir/schedule.hpp"
#include "planner/passes/factor_search.hpp"

namespace wefft {

/// Whether the node transforms one whole axis, without operators.
bool has_lone_transform(const Schedule& schedule, int node);
const Transform& transform_at(const Schedule& schedule, int node);

/// Counts the nodes from `first` on that transform a rank's block one after another.
int run_length(const Schedule& schedule, int first);

/// With `is_open`, the choices leave the run's factors to the model.
LocalRun run_at(const Schedule& schedule, int first, const Gpu& gpu, const Choices& choices, bool is_open);

/// Replaces the run that starts at the node `first`.
Schedule with_kernels(const Schedule& whole, int first, const LocalRun& run, const std::vector<FactorKernel>& kernels);

/// The listed kernels that are of this run, and one for each other axis.
Factoring completed(const LocalRun& run, const Factoring& listed);

}  // namespace wefft
