// Tuning a problem on a context.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>

#include "runtime/plan/state.hpp"
#include "runtime/tuning/search.hpp"

namespace wefft {

struct TuningProgress {
  /// The time so far, with that of earlier runs that were cut short.
  double seconds = 0;
  const SearchResult& so_far;
};

struct TuningRequest {
  std::chrono::duration<double> budget = std::chrono::seconds(20);
  /// Choices to time first. Unlike those that are fixed, the search may change them.
  Choices start = {};
  /// This is called on all ranks, after each measurement.
  std::function<void(const TuningProgress&)> progress = {};

  /// The problem as the heuristics plan it, with the `fixed` choices.
  Blueprint usual = {};
  Choices fixed = {};
  /// If set, candidates must fit in it.
  std::optional<Workspace> workspace = {};
};

struct TuningReport : SearchResult {
  double seconds = 0;
  /// How many measurements were taken over from a run that was cut short.
  int resumed = 0;
  /// The file, which only the first process knows. It is empty if nothing was searched or it could not be written.
  std::filesystem::path saved_to = {};
};

/// Collective. Searches, checks the winner and saves it, unless the budget left time for nothing but the default.
TuningReport tune(const std::shared_ptr<detail::ContextState>& context, const TuningRequest& request);

}  // namespace wefft
