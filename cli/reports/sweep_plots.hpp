// The figures of a sweep's report, as SVG elements. The report's style sheet gives them their colours.
#pragma once

#include <span>
#include <string>

#include "cli/tune/sweep_results.hpp"

namespace wefft::cli {

/// Time against ranks, for the cases of one problem. Empty if none has been tuned.
std::string scaling_plot(std::span<const SweepCase> cases);

/// Each candidate's time, in the order of the search. Empty if there was only one.
std::string search_plot(const TuningRecord& record);

}  // namespace wefft::cli
