// Tuning a problem on a context, and finding what earlier tunings saved.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>

#include "runtime/plan/state.hpp"
#include "runtime/tuning/search.hpp"

namespace wefft {

struct TuningProgress {
  /// Those of earlier runs that were cut short included.
  double seconds = 0;
  const SearchResult& so_far;
};

struct TuningRequest {
  std::chrono::duration<double> budget = std::chrono::seconds(20);
  /// Choices to time first. Unlike those that are fixed, the search may change them.
  Choices start = {};
  /// Called on all ranks, after each measurement.
  std::function<void(const TuningProgress&)> progress = {};
  /// Fills in `TuningReport::steps`.
  bool times_steps = false;

  /// As the heuristics plan it, with `fixed`.
  Blueprint usual = {};
  Choices fixed = {};
  /// If set, candidates must fit in it.
  std::optional<Workspace> workspace = {};
};

struct StepShare {
  Direction direction = Direction::forward;
  std::string label;
  /// All its chunks together, on the slowest rank. Steps may overlap.
  double ms = 0;
};

struct TuningReport : SearchResult {
  /// Where the winner's time goes.
  std::vector<StepShare> steps = {};
  double seconds = 0;
  /// The measurements that a run which was cut short had left.
  int resumed = 0;
  /// On the first process: the file, or an empty path if nothing was searched or it could not be written. The context's
  /// log says the latter.
  std::filesystem::path saved_to = {};
};

/// Collective. Searches, checks the winner and saves it, unless the budget left time for nothing but the default.
TuningReport tune(const std::shared_ptr<detail::ContextState>& context, const TuningRequest& request);

/// What a caller who asked for a tuning gets of it: the best plan with the boxes of `usual`, and notes on the search.
Blueprint plan_from(const TuningReport& report, const Blueprint& usual, std::chrono::duration<double> budget);

struct SavedPlan {
  Blueprint plan;
  /// As in `Tuning`.
  double budget = 0;
};

/// Those with the boxes of `usual`, the fastest first. If one with other boxes is faster, they and `usual` get a note.
/// Collective. The first process reads the tuning folder, once for each context.
std::vector<SavedPlan> saved_plans(detail::ContextState& context, Blueprint& usual, const Choices& fixed);

}  // namespace wefft
