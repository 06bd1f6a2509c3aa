// `wefft run` on mapped files, which may be larger than the GPUs and than the host's memory.
#pragma once

#include <optional>
#include <string>

#include "cli/run/file_problem.hpp"
#include "cli/run/mode_order.hpp"
#include "cli/run/typed_bindings.hpp"

namespace wefft::cli {

struct RunReport {
  /// The problem, and where it ran.
  std::string where;
  NpyHeader target;
  /// The text has a line for each sum.
  std::string sums;
};

/// What `wefft run` has read and checked before it plans.
struct RunRequest {
  const File& input;
  const NpyHeader& source;
  const FileProblem& files;
  const TypedBindings& ports;
  const ModeOrder& modes;
  const PlanOptions& options;
  /// The file that gets the list of a sphere's modes.
  std::optional<std::string> modes_to_write;

  /// The header of the output, whose array has this layout.
  NpyHeader header_of_result(const Layout& layout, Direction direction) const;
};

/// `job` must have one process.
RunReport run_streamed(const CommandLine& line, const Job& job, const RunRequest& request);

}  // namespace wefft::cli
