// The figures of a tuning sweep's report, as SVG elements. The report's style sheet gives them their colours.
#pragma once

#include <span>
#include <string>

#include "cli/tune/tuning_sweep_results.hpp"

namespace wefft::cli {

/// Plots time against ranks, for the cases of one problem. Returns nothing if none has been tuned.
std::string scaling_plot(std::span<const TuningSweepCase> cases);

/// Plots each candidate's time, in the order of the search. Returns nothing if there was only one.
std::string search_plot(const TuningRecord& record);

}  // namespace wefft::cli
