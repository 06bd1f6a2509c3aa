// The problem of `wefft run`, which its input file completes.
#pragma once

#include "cli/command_line.hpp"
#include "cli/job.hpp"
#include "cli/npy_header.hpp"

namespace wefft::cli {

struct FileProblem {
  Problem problem;
  /// The files' leading axis is the batch.
  bool has_batch_axis = false;
};

/// The file gives the shape, precision and kind of numbers that the command line leaves open. Throws `BadRequest` if
/// the two disagree.
FileProblem problem_for(const CommandLine& line, const NpyHeader& header, const Job& job);

}  // namespace wefft::cli
