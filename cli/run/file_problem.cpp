// Completes the problem of `wefft run` from its input file.
#include <algorithm>

#include "cli/request/request.hpp"
#include "cli/run/run.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "planner/problem/validate.hpp"
#include "runtime/plan/state.hpp"

namespace wefft::cli {
namespace {

bool reads_spectrum(const Problem& problem, const CommandLine& line) {
  return line.backward || source_space(problem) == Space::spectral;
}

// A pipeline's fields are entries of the batch. A count that is over the limit is left for `validate` to refuse.
Index arrays_in_file(const Problem& problem) {
  return std::min(problem.batch, Index{1} << 48) * std::clamp(source_fields(problem), 1, kMostFields);
}

// A batch of one may have its axis in the file, or not.
bool has_batch_axis(const Problem& problem, bool is_spectrum, const Extents& file_shape) {
  if (arrays_in_file(problem) != 1) return true;
  const int axes = problem.sphere                 ? (is_spectrum ? 1 : 3)
                   : !problem.shape.empty()       ? count(problem.shape)
                   : count(problem.kind.list) > 1 ? count(problem.kind.list)
                                                  : kMostAxes;
  return count(file_shape) == axes + 1 && file_shape.front() == 1;
}

Extents without_batch_axis(const Problem& problem, const NpyHeader& header, const std::string& path) {
  if (header.shape.empty() || header.shape.front() != arrays_in_file(problem)) {
    fail<BadRequest>("the batch{} is {}, but '{}' has shape {}; the batch must be its leading axis",
                     source_fields(problem) > 1 ? " times the pipeline's fields" : "", arrays_in_file(problem), path,
                     as_tuple(header.shape));
  }
  return {header.shape.begin() + 1, header.shape.end()};
}

// The axis has its padded length. Returns the least length that the problem pads to at least that.
Index before_padding(Problem problem, int axis) {
  const Index padded = problem.shape[axis];
  Index least = 1;
  for (Index most = padded; least < most;) {
    const Index middle = problem.shape[axis] = least + (most - least) / 2;
    if (padded_length(problem, axis) < static_cast<double>(padded)) {
      least = middle + 1;
    } else {
      most = middle;
    }
  }
  return std::min(least, padded);
}

// Lists of the wrong length are left for `validate` to refuse.
Extents inferred_shape(Problem problem, const CommandLine& line, const Extents& found) {
  const bool is_spectrum = reads_spectrum(problem, line);
  const bool is_padded = is_spectrum == (problem.pad_in == PadIn::real_space);
  if (is_spectrum && problem.sphere)
    fail<BadRequest>("'{}' is a sphere, which does not show its grid; add --shape", line.input);
  if (is_padded && !problem.padded_shape.empty()) {
    fail<BadRequest>("'{}' is padded, and does not show the shape before padding; add --shape", line.input);
  }
  problem.shape = found;
  const auto suits = [&](const auto& list) { return list.size() <= 1 || list.size() == found.size(); };
  if (found.empty() || problem.kind.list.empty() || !suits(problem.kind.list) || !suits(problem.pad.list)) return found;
  const std::vector<Kind> kinds = axis_kinds(problem);
  for (int axis = 0; axis < count(found); ++axis) {
    Index& length = problem.shape[axis];
    if (kinds[axis] == r2c && is_spectrum) {
      if (length == 1) {
        fail<BadRequest>("'{}' has one point along its r2c axis, which no even length gives; add --shape {}",
                         line.input, shape_text(found));
      }
      length = 2 * (length - 1);
    }
    if (is_padded) length = before_padding(problem, axis);
  }
  return problem.shape;
}

// Without a c2c or r2c axis, real data stays real and complex data complex.
void take_numbers(Problem& problem, NpyType type) {
  const auto has = [&](auto is) { return std::ranges::any_of(problem.kind.list, is); };
  if (problem.numbers != Numbers::automatic || problem.element_bytes != 0) return;
  if (has([](Kind kind) { return kind == c2c || kind == r2c; })) return;
  if (has(keeps_real) == type.is_complex()) problem.numbers = type.is_complex() ? Numbers::complex : Numbers::real;
}

void require_type(const CommandLine& line, const Problem& problem, NpyType type, const Layout& source) {
  if (problem.element_bytes != 0) {
    if (type.bytes == problem.element_bytes) return;
    fail<BadRequest>("'{}' is {}, of {} bytes, but the reshape moves elements of {}; give a file with such elements",
                     line.input, type.name(), type.bytes, problem.element_bytes);
  }
  if (source.is_complex() || !type.is_complex()) return;
  if (Dimensions(problem).real_dim) {
    fail<BadRequest>("'{}' is {}, but r2c takes real data; use {}, or --backward if it is a spectrum", line.input,
                     type.name(), line.plan_file ? "a plan file for c2c" : "--kind c2c");
  }
  fail<BadRequest>("'{}' is {}, but the problem is for real data; {} --numbers complex", line.input, type.name(),
                   line.plan_file ? "compile it with" : "give");
}

// A reshape keeps the file's type and bits, unless the request names another type.
Conversion conversion_for(const CommandLine& line, const std::string& text, const Problem& problem, NpyType type) {
  if (problem.element_bytes != 0) return Conversion::none;
  const bool only_moves = std::ranges::count(problem.kind.list, Kind::none) == count(problem.kind.list) &&
                          problem.pipeline.empty() && problem.wire == Wire::full;
  // A native float either has the block's type already, or was given another on purpose.
  if (!only_moves || type == NpyType::of({type.precision(), type.is_complex()})) return Conversion::rounding;
  const Precision other = problem.precision == f64 ? f32 : f64;
  const bool names_precision = partial_problem(line, text, {.precision = other}).precision != other;
  const bool is_promoted = Dimensions(problem).input_element.is_complex != type.is_complex();
  return names_precision || is_promoted ? Conversion::exact_integers : Conversion::none;
}

void require_runnable(const Problem& problem, const CommandLine& line) {
  if (problem.input_format != Format::full)
    throw BadRequest("a file's type says what its numbers are; leave out input_format");
  if (problem.halo || has_stage(problem, Ghosts::add) || has_stage(problem, Ghosts::fill))
    throw BadRequest("a halo works on ghosts, and a .npy file has none; try it with 'wefft check'");
  require_direction(problem, requested_direction(line));
}

}  // namespace

FileProblem problem_without_input(const CommandLine& line) {
  if (source_fields(partial_problem(line, read_problem(line))) > 0) throw BadRequest("--input is required");
  Problem problem = requested_problem(line);
  require_runnable(problem, line);
  return {std::move(problem)};
}

FileProblem problem_for(const CommandLine& line, const NpyHeader& header, const Job& job) {
  const std::string text = read_problem(line);
  Problem problem = partial_problem(line, text, {.precision = header.type.precision()});
  require_runnable(problem, line);
  if (source_fields(problem) == 0) throw BadRequest("the pipeline has no inputs; leave out --input");
  const bool has_batch = has_batch_axis(problem, reads_spectrum(problem, line), header.shape);
  const Extents found = has_batch ? without_batch_axis(problem, header, line.input) : header.shape;
  const bool shape_is_given = !problem.shape.empty();
  if (!shape_is_given) problem.shape = inferred_shape(problem, line, found);
  if (!line.plan_file) take_numbers(problem, header.type);
  const int ranks = requested_ranks(line, problem, job);
  try {
    validate(problem, ranks);
  } catch (const BadRequest& error) {
    if (shape_is_given) throw;
    fail<BadRequest>("for '{}', of shape {}: {}", line.input, as_tuple(header.shape), error.what());
  }

  const Layout source = detail::Access::layout(make_blueprint(problem, {.ranks = ranks}), requested_direction(line), 0);
  require_type(line, problem, header.type, source);
  if (found != source.global_shape()) {
    const std::string remedy = line.plan_file
                                   ? fmt::format("that is the problem of {}", plan_file_name(*line.plan_file))
                               : !shape_is_given ? "no shape is padded to the file's, so correct --pad or give --shape"
                               : problem.sphere  ? "correct the problem"
                                                 : "correct the shape, or leave it out";
    fail<BadRequest>("'{}' has shape {}, but the {} transform of {} reads {}; {}", line.input, as_tuple(header.shape),
                     name_of(requested_direction(line)), summary(problem), as_tuple(shape_in_file(source)), remedy);
  }
  const Conversion conversion = conversion_for(line, text, problem, header.type);
  if (conversion == Conversion::none) {
    // Kernels move no less than two bytes.
    problem.element_bytes = std::max(2, header.type.bytes);
    problem.numbers = Numbers::automatic;
  }
  return {std::move(problem), has_batch, conversion};
}

}  // namespace wefft::cli
