// A tuning's progress on standard error: a bar on a terminal, and elsewhere a line for each candidate.
#pragma once

#include <string>

#include "cli/job/progress_bar.hpp"
#include "runtime/tuning/tuner.hpp"

namespace wefft::cli {

class ProgressDisplay {
 public:
  explicit ProgressDisplay(double budget_seconds);

  void show(const TuningProgress& progress);

 private:
  void draw_bar(const TuningProgress& progress) const;

  double budget_seconds_;
  ProgressBar bar_;
  int candidates_shown_ = 0;
};

}  // namespace wefft::cli
