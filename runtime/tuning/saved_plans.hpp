// The plans that callers get from tunings, be those saved or new.
#pragma once

#include <chrono>

#include "runtime/plan/state.hpp"
#include "runtime/tuning/search.hpp"

namespace wefft {

/// The saved tunings, which only the first process knows. It reads the tuning folder once for each context.
std::vector<Tuning>& tunings_of(detail::ContextState& context);

/// Returns a search's best plan that has the boxes of `usual`, with notes on the search.
Blueprint plan_from(const SearchResult& result, const Blueprint& usual, std::chrono::duration<double> budget);

struct SavedPlan {
  Blueprint plan;
  /// The `Tuning::budget` of the search that found the plan.
  double budget = 0;
};

/// Returns the saved plans that have the boxes of `usual`, the fastest first. If one with other boxes is faster, they
/// and `usual` get a note. Collective.
std::vector<SavedPlan> saved_plans(detail::ContextState& context, Blueprint& usual, const Choices& fixed);

}  // namespace wefft
