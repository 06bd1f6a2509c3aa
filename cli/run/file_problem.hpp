// The problem of `wefft run`, which its input file completes.
#pragma once

#include "cli/job/job.hpp"
#include "cli/npy/npy_blocks.hpp"
#include "cli/request/command_line.hpp"

namespace wefft::cli {

struct FileProblem {
  Problem problem;
  /// Whether the files' leading axis is the batch.
  bool has_batch_axis = false;
  /// How the input is converted. With `none`, the output has the input's type.
  Conversion conversion = Conversion::rounding;
};

/// The file gives the shape, precision and kind of numbers that the command line leaves open. Throws `BadRequest` if
/// the two disagree.
FileProblem problem_for(const CommandLine& line, const NpyHeader& header, const Job& job);

}  // namespace wefft::cli
