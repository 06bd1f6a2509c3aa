// The planner's entry point: Problem + Machine + Choices -> Blueprint -> Program.
#pragma once

#include <optional>

#include "planner/ir/blueprint.hpp"
#include "planner/lower/pipeline_lowering.hpp"
#include "planner/pass_list.hpp"
#include "planner/problem/validate.hpp"

namespace wefft {

struct PlannerOptions {
  /// A slice of a streamed array is never folded, and its operators see the whole array's indices.
  std::optional<SliceOf> slice = {};
  PassObserver observe = {};
  /// What cuFFT takes of the workspace, if that is known. It counts against `Choices::workspace_limit`.
  Index library_bytes = 0;
};

/// Throws `BadRequest` or `Unsupported`. What `fixed` sets is kept.
Blueprint make_blueprint(const Problem& problem, const Machine& machine, const Choices& fixed = {},
                         const PlannerOptions& options = {});

/// Costs O(the rank's peers). The result is not yet verified.
Program make_program(const Blueprint& blueprint, Direction direction, int rank);

/// Adds the members of `PlanOptions` to choices, unless they are automatic.
Choices with_options(Choices choices, Engine engine, Transport transport,
                     std::optional<std::size_t> workspace_limit = {});

}  // namespace wefft
