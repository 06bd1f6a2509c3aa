// What the command line asks for, in the library's terms. These throw `BadRequest`; only two are collective.
#pragma once

#include "cli/job/job.hpp"
#include "cli/request/command_line.hpp"
#include "codegen/plan_file.hpp"
#include "planner/planner.hpp"
#include "wefft/plan.hpp"

namespace wefft::cli {

/// The flags, over the problem file, over `defaults`. It may still lack a shape. Or the plan file's.
Problem partial_problem(const CommandLine& line, Problem defaults);
/// The same with the problem file's text, which can be read only once if it is a pipe.
Problem partial_problem(const CommandLine& line, const std::string& text, Problem defaults);
/// Empty if there is no problem file.
std::string read_problem(const CommandLine& line);
Problem requested_problem(const CommandLine& line);

/// The text of a valid machine file.
std::string read_machine(const std::string& path);
/// The same for choices.
std::string read_choices_file(const std::string& path);

/// The bytes of a plan file, which only the first process reads. Collective.
std::string read_plan(const std::string& path, const Job& job);
/// `line` must have one.
PlanFile requested_plan_file(const CommandLine& line);

int requested_ranks(const CommandLine& line, const Problem& problem, const Job& job);
/// For commands that execute nothing: a machine that gives only the size of a node stands for one node.
int ranks_to_plan_for(const CommandLine& line, const Problem& problem, const Job& job);
PlanOptions requested_options(const CommandLine& line);
/// What the flags fix, or what the plan file's maker did.
Choices requested_choices(const CommandLine& line);

inline ContextOptions requested_context_options(const CommandLine& line) {
  return {.machine = line.machine, .timeout = line.timeout};
}

inline Direction requested_direction(const CommandLine& line) {
  return line.backward ? Direction::backward : Direction::forward;
}

/// Loads the plan file, or else plans. Collective.
Plan requested_plan(const CommandLine& line, const Context& context, const Problem& problem,
                    const PlanOptions& options);

/// Plans for any number of ranks, and needs no GPU.
Blueprint requested_blueprint(const CommandLine& line, const Job& job);

}  // namespace wefft::cli
