#include "cli/tuning_progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "cli/tuning_record.hpp"

namespace wefft::cli {
namespace {

constexpr const char* kEraseToEnd = "\033[K";

bool errors_go_to_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressDisplay::ProgressDisplay(double budget_seconds)
    : budget_seconds_(budget_seconds), on_terminal_(errors_go_to_terminal()) {
  show({0, {}});
}

ProgressDisplay::~ProgressDisplay() {
  if (on_terminal_) std::fputs(kEraseToEnd, stderr);
}

void ProgressDisplay::show(const TuningProgress& progress) {
  if (on_terminal_) return draw_bar(progress);
  for (; candidates_shown_ < count(progress.so_far.candidates); ++candidates_shown_) {
    const Candidate& candidate = progress.so_far.candidates[candidates_shown_];
    const std::string result =
        candidate.failure.empty() ? readable_ms(candidate.ms) + " ms" : "failed: " + brief_failure(candidate.failure);
    std::fprintf(stderr, "%6.1f of %g s  candidate %d (%s): %s\n", progress.seconds, budget_seconds_,
                 candidates_shown_ + 1, candidate.name.c_str(), result.c_str());
  }
}

void ProgressDisplay::draw_bar(const TuningProgress& progress) const {
  constexpr int kCells = 20;
  const auto filled = static_cast<std::size_t>(kCells * std::min(1.0, progress.seconds / budget_seconds_));
  const SearchResult& found = progress.so_far;
  std::string line =
      fmt::format("[{:{}}] {:.0f}/{:g} s, {}, {}", std::string(filled, '#'), kCells, progress.seconds, budget_seconds_,
                  counted(count(found.candidates), "plan"), counted(found.tiles_timed, "tile"));
  const Candidate* best = nullptr;
  for (const Candidate& candidate : found.candidates) {
    if (candidate.failure.empty() && (best == nullptr || candidate.ms < best->ms)) best = &candidate;
  }
  if (best != nullptr) line += fmt::format(", best {} ms ({})", readable_ms(best->ms), best->name);
  // A line that wraps cannot be redrawn. The cursor rests at the start, so that a message replaces the bar.
  std::fprintf(stderr, "%s%s\r", line.substr(0, terminal_columns() - 1).c_str(), kEraseToEnd);
}

}  // namespace wefft::cli
