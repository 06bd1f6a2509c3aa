// `wefft tune --sweep`: many tunings within one job.
#pragma once

#include "cli/command_line.hpp"
#include "cli/job.hpp"

namespace wefft::cli {

void run_sweep(const CommandLine& line, const Job& job);

}  // namespace wefft::cli
