// From what a caller asks for to the blueprint that all ranks agree on: by heuristics, a saved tuning, a new one or a
// plan file. All of these are collective.
#pragma once

#include <memory>

#include "runtime/plan/state.hpp"
#include "runtime/tuning/saved_plans.hpp"
#include "runtime/tuning/tuner.hpp"

namespace wefft {

/// Tunes, even if a tuning has been saved. This sets the last three members of `request`.
TuningReport tune_plan(const std::shared_ptr<detail::ContextState>& context, const Problem& problem,
                       const PlanOptions& options, TuningRequest request);

/// `bytes` is called on the first rank alone. Messages start with `name`.
std::shared_ptr<detail::PlanState> load_plan(const std::shared_ptr<detail::ContextState>& context,
                                             const std::function<std::string()>& bytes, const std::string& name,
                                             const std::optional<Workspace>& workspace);

}  // namespace wefft
