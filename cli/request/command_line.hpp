// The command line, as it was typed. `request.hpp` gives the words their meaning.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "wefft/context.hpp"
#include "wefft/plan.hpp"

namespace wefft::cli {

class Job;

struct CommandLine {
  using Word = std::optional<std::string>;

  /// The command to run. It is null if there is only `help` or `usage_error` to print.
  void (*command)(const CommandLine&, const Job&) = nullptr;
  std::string help;
  std::string usage_error;

  Word problem_file;
  /// The text after each flag of `problem_keys`, by the flag's name. A switch has "true" or "false".
  std::map<std::string, std::string> problem_flags;
  bool has_problem() const { return problem_file || !problem_flags.empty(); }

  /// A plan file stands in place of the problem and the choices.
  Word plan_file;
  /// The plan file's bytes, from `read_plan`.
  std::string plan;

  // These say how and where the problem is computed.
  Word ranks;
  Device device = Device::automatic;
  std::string engine = "auto";
  std::string transport = "auto";
  Word choices_file;
  Word chunks;
  Word memory_limit;
  Word workspace_limit;
  Word machine_file;
  /// The machine file's text, from `read_machine`. It is read only once, since it may be a pipe.
  std::string machine;
  std::chrono::duration<double> timeout = ContextOptions{}.timeout;
  std::optional<Effort> effort;
  std::chrono::duration<double> budget = PlanOptions{}.tuning_budget;

  // Only some commands have these flags.
  bool backward = false;
  bool json = false;
  bool dot = false;
  bool svg = false;
  bool passes = false;
  std::string rank = "0";
  Word arch;
  std::vector<std::string> archs;
  std::string input;
  std::string output;
  Word wave_vector_file;
  Word mode_order;
  std::vector<std::string> bindings;
  std::string seed = "1";
  std::string repeat = "1";
  std::string suite;
  std::string filter;
  Word trace;
  Word start_file;
  Word tuning_sweep_file;
  std::vector<std::string> merge_files;
};

/// Prints nothing and refuses nothing by itself, since only one process of a job may.
CommandLine parse_command_line(int argc, const char* const* argv);

}  // namespace wefft::cli
