// `wefft run` on mapped files, which may be larger than the GPUs and than the host's memory.
#pragma once

#include <string>

#include "cli/file_problem.hpp"
#include "cli/typed_bindings.hpp"

namespace wefft::cli {

struct RunReport {
  /// The problem, and where it ran.
  std::string where;
  NpyHeader target;
  /// A line for each.
  std::string sums;
};

/// `job` has one process. `blueprint` is that of the run on ranks, whose files these must equal.
RunReport run_streamed(const CommandLine& line, const Job& job, const File& input, const NpyHeader& source,
                       const FileProblem& request, const TypedBindings& typed, const Blueprint& blueprint);

}  // namespace wefft::cli
