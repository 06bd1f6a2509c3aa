// When and how a command streams a whole array through the GPUs.
#pragma once

#include <string>

#include "cli/job/job.hpp"
#include "cli/request/command_line.hpp"
#include "planner/planner.hpp"
#include "wefft/host_plan.hpp"

namespace wefft::cli {

/// Whether the line has --memory-limit. Throws `BadRequest` if that conflicts with another flag, or with the job.
bool asks_to_stream(const CommandLine& line, const Job& job);
/// Whether this process's devices and memory have room for the arrays of all ranks.
bool fits(const CommandLine& line, const Blueprint& blueprint);
/// Whether to stream an array although it fits.
bool is_better_streamed(const CommandLine& line, const Blueprint& blueprint);

/// The context has all GPUs, unless --ranks says otherwise.
Context streaming_context(const CommandLine& line, const Job& job);
HostOptions streaming_options(const CommandLine& line);

/// Names the problem and where it runs, in one line.
std::string describe(const HostPlan& plan, const Context& context, Direction direction);
/// What `wefft plan` prints for a streamed problem. It needs no GPU.
std::string streaming_plan_text(const CommandLine& line);

}  // namespace wefft::cli
