// The command line, as it was typed. `request.hpp` gives the words their meaning.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "wefft/context.hpp"
#include "wefft/plan.hpp"

namespace wefft::cli {

class Job;

struct CommandLine {
  using Word = std::optional<std::string>;

  /// Null if there is only `help` or `usage_error` to print.
  void (*command)(const CommandLine&, const Job&) = nullptr;
  std::string help;
  std::string usage_error;

  // The problem.
  Word problem_file;
  Word shape;
  Word kind;
  Word precision;
  Word batch;
  Word norm;
  Word decomposition;
  Word output_distribution;
  Word whole_axis;
  Word wire;
  std::optional<bool> in_place;
  std::optional<bool> overwrite_source;
  Word numbers;
  Word element_bytes;
  Word order;
  Word output_order;
  Word ghosts;
  Word output_ghosts;
  std::optional<bool> interleaved;
  Word pad;
  Word padded_shape;
  Word pad_in;
  Word nyquist;
  std::optional<bool> halo;
  Word periodic;
  std::optional<bool> faces_only;
  /// Whether any of the above was given.
  bool has_problem = false;

  /// In place of the problem and the choices.
  Word plan_file;
  /// That file's bytes, from `read_plan`.
  std::string plan;

  // How and where it is computed.
  Word ranks;
  Device device = Device::automatic;
  std::string engine = "auto";
  std::string transport = "auto";
  Word choices_file;
  Word chunks;
  Word memory_limit;
  Word machine_file;
  /// That file's text, from `read_machine`. It is read only once, since it may be a pipe.
  std::string machine;
  std::chrono::duration<double> timeout = ContextOptions{}.timeout;
  std::optional<Effort> effort;
  std::chrono::duration<double> budget = PlanOptions{}.tuning_budget;

  // Flags that only some commands have.
  bool backward = false;
  bool json = false;
  bool dot = false;
  bool svg = false;
  std::string rank = "0";
  Word arch;
  std::vector<std::string> archs;
  std::string input;
  std::string output;
  Word wave_vector_file;
  std::vector<std::string> bindings;
  std::string seed = "1";
  std::string repeat = "1";
  std::string suite;
  std::string filter;
  Word trace;
  Word start_file;
  Word sweep_file;
  std::vector<std::string> merge_files;
};

/// Prints nothing and refuses nothing by itself, since only one process of a job may.
CommandLine parse_command_line(int argc, const char* const* argv);

}  // namespace wefft::cli
