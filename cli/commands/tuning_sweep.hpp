// `wefft tune --sweep`: many tunings within one job.
#pragma once

#include "cli/job/job.hpp"
#include "cli/request/command_line.hpp"

namespace wefft::cli {

void run_tuning_sweep(const CommandLine& line, const Job& job);

}  // namespace wefft::cli
