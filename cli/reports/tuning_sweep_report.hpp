// A tuning sweep as one HTML page, which needs no scripts and no other files.
#pragma once

#include <string>
#include <vector>

#include "cli/tune/tuning_sweep_results.hpp"

namespace wefft::cli {

/// The cases of one problem must be neighbours, with their ranks ascending.
std::string tuning_sweep_to_html(const std::vector<TuningSweepCase>& cases, const std::string& title);

}  // namespace wefft::cli
