// One tuning as the command runs it, alone or in a tuning sweep.
#pragma once

#include "cli/job/job.hpp"
#include "cli/request/command_line.hpp"
#include "cli/tune/tuning_record.hpp"

namespace wefft::cli {

/// The budget and the start that the flags give. Throws `BadRequest`.
TuningRequest requested_tuning(const CommandLine& line);

/// Tunes, while the first process shows the progress on standard error: a bar on a terminal, and elsewhere a line for
/// each candidate. Only that process's record has `saved_to`. Collective.
TuningRecord run_tuning(const Job& job, const Context& context, const Problem& problem, const PlanOptions& options,
                        TuningRequest request);

}  // namespace wefft::cli
