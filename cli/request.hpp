// What the command line asks for, in the library's terms. These throw `BadRequest`, and none is collective.
#pragma once

#include "cli/command_line.hpp"
#include "cli/job.hpp"
#include "planner/planner.hpp"
#include "wefft/plan.hpp"

namespace wefft::cli {

/// The flags, over the problem file, over `defaults`. It may still lack a shape.
Problem partial_problem(const CommandLine& line, Problem defaults);
Problem requested_problem(const CommandLine& line);

/// The text of a valid machine file.
std::string read_machine(const std::string& path);

int requested_ranks(const CommandLine& line, const Problem& problem, const Job& job);
PlanOptions requested_options(const CommandLine& line);

inline ContextOptions requested_context_options(const CommandLine& line) {
  return {.machine = line.machine, .timeout = line.timeout};
}

inline Direction requested_direction(const CommandLine& line) {
  return line.backward ? Direction::backward : Direction::forward;
}

/// Plans without a context, so for any number of ranks and with no GPU.
Blueprint requested_blueprint(const CommandLine& line, const Job& job);

}  // namespace wefft::cli
