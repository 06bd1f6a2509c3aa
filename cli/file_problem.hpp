// The problem of `wefft run`, which its input file completes, and the files of its results.
#pragma once

#include "cli/command_line.hpp"
#include "cli/job.hpp"
#include "cli/npy_header.hpp"
#include "cli/run_files.hpp"
#include "wefft/layout.hpp"

namespace wefft::cli {

struct FileProblem {
  Problem problem;
  /// The files' leading axis is the batch.
  bool has_batch_axis = false;
};

/// The file gives the shape, precision and kind of numbers that the command line leaves open. Throws `BadRequest` if
/// the two disagree.
FileProblem problem_for(const CommandLine& line, const NpyHeader& header, const Job& job);

/// For the file that gets the array of this layout.
NpyHeader header_of_result(const FileProblem& request, const Layout& layout, NpyType source_type);

/// Row by row, the order of a sphere's modes in the other files. `layouts` are of this process's ranks. Collective.
void write_wave_vectors(const Job& job, RunFiles& files, const std::string& path, const std::vector<Layout>& layouts);

}  // namespace wefft::cli
