// What `wefft run` is asked to do, and the two ways in which it transforms a file.
#pragma once

#include <optional>
#include <string>

#include "cli/npy/conversion.hpp"
#include "cli/run/mode_lists.hpp"
#include "cli/run/typed_bindings.hpp"
#include "planner/planner.hpp"
#include "planner/problem/accuracy.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft::cli {

/// The problem of a run, which its input file completes.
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

/// Throws `BadRequest` unless the command line has a pipeline without inputs.
FileProblem problem_without_input(const CommandLine& line);

struct RunReport {
  /// The problem, and where it ran.
  std::string where;
  NpyHeader target;
  /// The text has a line for each sum.
  std::string sums;
};

/// What `wefft run` has read and checked before it plans.
struct RunRequest {
  /// A pipeline without inputs has none.
  std::optional<File> input;
  NpyHeader source;
  FileProblem files;
  /// The heuristics' plan, which shows the number of ranks and the sizes of their arrays.
  Blueprint blueprint;
  TypedBindings ports;
  ModeOrder modes;
  PlanOptions options;
  /// The file that gets the list of a sphere's modes.
  std::optional<std::string> modes_to_write;

  /// The header of the output, whose array has this layout.
  NpyHeader header_of_result(const Layout& layout, Direction direction) const {
    const NpyType type = files.conversion == Conversion::none ? source.type : NpyType::of(element_in(layout));
    const bool is_spectrum = space_read_by(files.problem, opposite(direction)) == Space::spectral;
    // A reshape keeps the order of its input, and so its mark.
    const std::string mark = moves_bits(files.problem) ? source.comment : is_spectrum ? modes.mark() : "";
    return make_npy_header(type, shape_in_file(layout, files.has_batch_axis), mark);
  }
};

/// The ranks hold the arrays whole, and each process reads and writes one range of each file. Collective.
RunReport run_on_ranks(const CommandLine& line, const Job& job, const RunRequest& request);
/// Maps the files, which may be larger than the GPUs and than the host's memory. `job` must have one process.
RunReport run_streamed(const CommandLine& line, const Job& job, const RunRequest& request);

}  // namespace wefft::cli
