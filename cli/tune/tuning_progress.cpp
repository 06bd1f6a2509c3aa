#include "cli/tune/tuning_progress.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "cli/tune/tuning_record.hpp"

namespace wefft::cli {

ProgressDisplay::ProgressDisplay(double budget_seconds) : budget_seconds_(budget_seconds) { show({0, {}}); }

void ProgressDisplay::show(const TuningProgress& progress) {
  if (bar_.is_visible()) return draw_bar(progress);
  for (; candidates_shown_ < count(progress.so_far.candidates); ++candidates_shown_) {
    const Candidate& candidate = progress.so_far.candidates[candidates_shown_];
    const std::string result =
        candidate.failure.empty() ? readable_ms(candidate.ms) + " ms" : "failed: " + brief_failure(candidate.failure);
    std::fprintf(stderr, "%6.1f of %g s  candidate %d (%s): %s\n", progress.seconds, budget_seconds_,
                 candidates_shown_ + 1, candidate.name.c_str(), result.c_str());
  }
}

void ProgressDisplay::draw_bar(const TuningProgress& progress) const {
  const SearchResult& found = progress.so_far;
  std::string line = fmt::format("{:.0f}/{:g} s, {}, {}", progress.seconds, budget_seconds_,
                                 counted(count(found.candidates), "plan"), counted(found.tiles_timed, "tile"));
  const Candidate* best = nullptr;
  for (const Candidate& candidate : found.candidates) {
    if (candidate.failure.empty() && (best == nullptr || candidate.ms < best->ms)) best = &candidate;
  }
  if (best != nullptr) line += fmt::format(", best {} ms ({})", readable_ms(best->ms), best->name);
  bar_.draw(progress.seconds / budget_seconds_, line);
}

}  // namespace wefft::cli
