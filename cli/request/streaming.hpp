// When and how a command streams a whole array through the GPUs.
#pragma once

#include <string>

#include "cli/job/job.hpp"
#include "cli/request/command_line.hpp"
#include "planner/planner.hpp"
#include "wefft/host_plan.hpp"

namespace wefft::cli {

/// Whether it has --memory-limit. Throws `BadRequest` if that cannot go with the rest.
bool asks_to_stream(const CommandLine& line, const Job& job);
/// Whether this process's devices and memory have room for the arrays of all ranks.
bool fits(const CommandLine& line, const Blueprint& blueprint);
/// Of an array that fits.
bool is_better_streamed(const CommandLine& line, const Blueprint& blueprint);

/// All GPUs, unless --ranks says otherwise.
Context streaming_context(const CommandLine& line, const Job& job);
HostOptions streaming_options(const CommandLine& line);

/// One line: the problem, and where it runs.
std::string describe(const HostPlan& plan, const Context& context, Direction direction);
/// For `wefft plan`, which needs no GPU.
std::string streaming_plan_text(const CommandLine& line);

}  // namespace wefft::cli
