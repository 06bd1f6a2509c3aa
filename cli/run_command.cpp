#include <algorithm>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/host_transform.hpp"
#include "cli/npy_blocks.hpp"
#include "cli/output_file.hpp"
#include "cli/request.hpp"
#include "planner/names.hpp"
#include "planner/validate.hpp"

namespace wefft::cli {
namespace {

File open_input(const std::string& path) {
  std::error_code left_to_open;
  if (std::filesystem::is_other(path, left_to_open) || std::filesystem::is_directory(path, left_to_open)) {
    fail<BadRequest>("cannot read '{}': it is a folder, a pipe or a device; name an ordinary .npy file", path);
  }
  return File::for_reading(path);
}

// A batch of one may have its axis in the file, or not.
bool has_batch_axis(const Problem& problem, const Extents& file_shape) {
  if (problem.batch != 1) return true;
  const int axes = !problem.shape.empty()         ? count(problem.shape)
                   : count(problem.kind.list) > 1 ? count(problem.kind.list)
                                                  : kMostAxes;
  return count(file_shape) == axes + 1 && file_shape.front() == 1;
}

// The file's shape, without the batch.
Extents shape_of_member(const Problem& problem, const NpyHeader& header, const std::string& path) {
  if (!has_batch_axis(problem, header.shape)) return header.shape;
  if (header.shape.empty() || header.shape.front() != problem.batch) {
    fail<BadRequest>("the batch is {}, but '{}' has shape {}; the batch must be its leading axis", problem.batch, path,
                     as_tuple(header.shape));
  }
  return {header.shape.begin() + 1, header.shape.end()};
}

// Completes the problem from the input file, and checks that they agree.
Problem problem_for(const CommandLine& line, const NpyHeader& header, const Job& job) {
  Problem problem = partial_problem(line, {.precision = header.type.precision()});
  const Extents found = shape_of_member(problem, header, line.input);
  const bool shape_is_given = !problem.shape.empty();
  if (!shape_is_given) problem.shape = found;
  const int ranks = requested_ranks(line, problem, job);
  try {
    validate(problem, ranks);
  } catch (const BadRequest& error) {
    if (shape_is_given) throw;
    fail<BadRequest>("for '{}', of shape {}: {}", line.input, as_tuple(header.shape), error.what());
  }

  const std::vector<Kind> kinds = axis_kinds(problem);
  const auto real_axis = std::find(kinds.begin(), kinds.end(), r2c) - kinds.begin();
  const bool is_real = real_axis < count(kinds);
  if (is_real && !line.backward && header.type.is_complex()) {
    fail<BadRequest>("'{}' is {}, but r2c takes real data; use {}, or --backward if it is a spectrum", line.input,
                     header.type.name(), line.plan_file ? "a plan file for c2c" : "--kind c2c");
  }

  Extents expected = problem.shape;
  if (is_real && line.backward) {
    if (!shape_is_given && found[real_axis] == 1) {
      fail<BadRequest>("'{}' has one point along its r2c axis, which no even length gives; add --shape {}", line.input,
                       crossed(found));
    }
    if (!shape_is_given) problem.shape[real_axis] = 2 * (found[real_axis] - 1);
    expected[real_axis] = problem.shape[real_axis] / 2 + 1;
  }
  if (found != expected) {
    if (problem.batch != 1) expected.insert(expected.begin(), problem.batch);
    const std::string remedy = line.plan_file
                                   ? fmt::format("that is the problem of {}", plan_file_name(*line.plan_file))
                                   : "correct the shape, or leave it out";
    fail<BadRequest>("'{}' has shape {}, but the {} transform of {} reads {}; {}", line.input, as_tuple(header.shape),
                     name_of(requested_direction(line)), summary(problem), as_tuple(expected), remedy);
  }
  return problem;
}

NpyHeader header_of_result(const Layout& layout, const NpyHeader& input) {
  Extents shape = layout.global_shape();
  if (input.shape.size() > shape.size()) shape.insert(shape.begin(), input.shape.front());
  return make_npy_header({layout.precision(), layout.is_complex()}, shape);
}

}  // namespace

void run_command(const CommandLine& line, const Job& job) {
  const Direction direction = requested_direction(line);
  const File input = job.together([&] { return open_input(line.input); });
  const NpyHeader source = job.together([&] { return read_npy_header(input); });
  HostTransform transform(job, line, job.together([&] { return problem_for(line, source, job); }));

  const NpyHeader target = header_of_result(transform.target_layout(direction), source);
  OutputFile output(job, line.output, target.file_bytes());
  job.together([&] {
    if (job.is_first()) write_npy_header(output.file(), target);
  });
  transform.execute(
      direction, [&](HostBlock& block) { read_block(input, source, block); },
      [&](const HostBlock& block) { write_block(output.file(), target, block, job.size() == 1); });
  output.commit();
  job.print(fmt::format("{}\nwrote the {} transform to {}: {}, shape {}\n", transform.describe(), name_of(direction),
                        line.output, target.type.name(), as_tuple(target.shape)));
}

}  // namespace wefft::cli
