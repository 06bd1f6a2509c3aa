// A tuning's progress on standard error: a bar on a terminal, and elsewhere a line for each candidate.
#pragma once

#include <string>

#include "runtime/tuning/tuner.hpp"

namespace wefft::cli {

class ProgressDisplay {
 public:
  explicit ProgressDisplay(double budget_seconds);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  /// Takes the bar away.
  ~ProgressDisplay();

  void show(const TuningProgress& progress);

 private:
  void draw_bar(const TuningProgress& progress) const;

  double budget_seconds_;
  bool on_terminal_;
  int candidates_shown_ = 0;
};

}  // namespace wefft::cli
