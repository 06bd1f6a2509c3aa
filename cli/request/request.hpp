// What the command line asks for, in the library's terms. Each function throws `BadRequest` for a mistake.
#pragma once

#include "cli/job/job.hpp"
#include "cli/request/command_line.hpp"
#include "codegen/plan_file.hpp"
#include "planner/base/fail.hpp"
#include "planner/planner.hpp"
#include "wefft/plan.hpp"

namespace wefft::cli {

/// Returns what `parse` does, and adds the file's name to an error.
template <class Parse>
auto parse_file(const std::string& path, const Parse& parse) {
  try {
    return parse();
  } catch (const BadRequest& error) {
    fail<BadRequest>("in '{}': {}", path, error.what());
  }
}

/// The problem file's text, or nothing without one. Call it only once, since the file may be a pipe.
std::string read_problem(const CommandLine& line);
/// The plan file's problem, or else `defaults` overridden by `text` and then by the flags. It may lack a shape.
Problem partial_problem(const CommandLine& line, const std::string& text, Problem defaults = {});
Problem requested_problem(const CommandLine& line);

/// Each returns the file's text, once it has checked it.
std::string read_machine(const std::string& path);
std::string read_choices_file(const std::string& path);

/// The bytes of a plan file, which only the first process reads. Collective.
std::string read_plan(const std::string& path, const Job& job);
/// `line` must have a plan file.
PlanFile requested_plan_file(const CommandLine& line);

int requested_ranks(const CommandLine& line, const Problem& problem, const Job& job);
/// In a command that executes nothing, a machine file that gives only the size of a node stands for one node.
int ranks_to_plan_for(const CommandLine& line, const Problem& problem, const Job& job);
PlanOptions requested_options(const CommandLine& line);
/// The choices that the flags fix, or that were fixed when the plan file was made.
Choices requested_choices(const CommandLine& line);

inline ContextOptions requested_context_options(const CommandLine& line) {
  return {.machine = line.machine, .timeout = line.timeout};
}

inline int gpus_to_use(const CommandLine& line) { return line.device == Device::cpu ? 0 : gpu_count(); }

inline Direction requested_direction(const CommandLine& line) {
  return line.backward ? Direction::backward : Direction::forward;
}

/// Loads the plan file, or else plans. Collective.
Plan requested_plan(const CommandLine& line, const Context& context, const Problem& problem,
                    const PlanOptions& options);

/// Plans for any number of ranks, and needs no GPU.
Blueprint requested_blueprint(const CommandLine& line, const Job& job);

}  // namespace wefft::cli
