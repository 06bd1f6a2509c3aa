// The problem of `wefft run`, which its input file completes, and the files of its results.
#pragma once

#include "cli/job/job.hpp"
#include "cli/npy/npy_blocks.hpp"
#include "cli/request/command_line.hpp"
#include "wefft/layout.hpp"

namespace wefft::cli {

struct FileProblem {
  Problem problem;
  /// The files' leading axis is the batch.
  bool has_batch_axis = false;
  /// Of the input. With none, the output has the input's type.
  Conversion conversion = Conversion::rounding;
};

/// The file gives the shape, precision and kind of numbers that the command line leaves open. Throws `BadRequest` if
/// the two disagree.
FileProblem problem_for(const CommandLine& line, const NpyHeader& header, const Job& job);

/// For the file that gets the array of this layout.
NpyHeader header_of_result(const FileProblem& request, const Layout& layout, NpyType source_type);

}  // namespace wefft::cli
