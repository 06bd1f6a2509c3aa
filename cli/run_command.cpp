#include <filesystem>
#include <set>

#include "cli/bound_ports.hpp"
#include "cli/commands.hpp"
#include "cli/file_problem.hpp"
#include "cli/host_transform.hpp"
#include "cli/npy_blocks.hpp"
#include "cli/request.hpp"
#include "cli/run_files.hpp"
#include "cli/streamed_run.hpp"
#include "cli/streaming.hpp"
#include "planner/fail.hpp"
#include "planner/names.hpp"
#include "planner/pipeline/outline.hpp"

namespace wefft::cli {
namespace {

// The output may replace a file that is read, unless it is empty. A side result must not replace any other.
void require_own_files(const CommandLine& line, const TypedBindings& ports, bool has_only_sums) {
  const auto identity = [](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  std::set taken{identity(line.input)};
  for (const std::string& path : ports.files(false)) taken.insert(identity(path));
  if (!taken.insert(identity(line.output)).second && has_only_sums)
    fail<BadRequest>("the pipeline gives only sums, so '{}' would become empty; choose another output", line.output);
  std::vector<std::string> side_results = ports.files(true);
  if (line.wave_vector_file) side_results.push_back(*line.wave_vector_file);
  for (const std::string& path : side_results) {
    if (!taken.insert(identity(path)).second)
      fail<BadRequest>("'{}' is named for two things, and one would replace the other; choose another file", path);
  }
}

RunReport run_on_ranks(const CommandLine& line, const Job& job, const File& input, const NpyHeader& source,
                       const FileProblem& request, const TypedBindings& typed) {
  const Direction direction = requested_direction(line);
  HostTransform transform(job, line, request.problem);
  BoundPorts ports = job.together([&] { return BoundPorts(transform.context(), transform.plan(), typed); });

  const NpyHeader target = header_of_result(request, transform.target_layout(direction), source.type);
  RunFiles files(job);
  const File& output = files.add(line.output, target);
  ports.reserve_sums(files);
  if (line.wave_vector_file) write_wave_vectors(job, files, *line.wave_vector_file, transform.spectrum_layouts());
  transform.execute(
      direction, [&](HostBlock& block) { read_block(input, source, block, request.problem.element_bytes != 0); },
      [&](const HostBlock& block) { write_block(output, target, block, job.size() == 1); }, ports.bindings());
  RunReport report{transform.describe(), target, ports.report(job)};
  files.commit();
  return report;
}

RunReport run_streamed_or_on_ranks(const CommandLine& line, const Job& job, const File& input, const NpyHeader& source,
                                   const FileProblem& request, const TypedBindings& typed, const Blueprint& blueprint) {
  const bool must_stream = job.together(
      [&] { return asks_to_stream(line, job) || (job.size() == 1 && !line.plan_file && !fits(line, blueprint)); });
  if (must_stream || (job.size() == 1 && is_better_streamed(line, blueprint))) {
    try {
      return run_streamed(line, job, input, source, request, typed, blueprint);
    } catch (const BadRequest&) {
      // A line that is too long for tiles may fit whole.
      if (must_stream) throw;
    }
  }
  return run_on_ranks(line, job, input, source, request, typed);
}

}  // namespace

void run_command(const CommandLine& line, const Job& job) {
  const File input = job.together([&] { return open_npy(line.input); });
  const NpyHeader source = job.together([&] { return read_npy_header(input); });
  const FileProblem request = job.together([&] { return problem_for(line, source, job); });
  const Problem& problem = request.problem;
  const Blueprint blueprint =
      job.together([&] { return make_blueprint(problem, {.ranks = requested_ranks(line, problem, job)}); });
  const TypedBindings typed = job.together([&] { return TypedBindings(blueprint.schedules.front(), line.bindings); });
  job.together([&] {
    const bool has_spectrum =
        source_space(problem) == Space::spectral || space_read_by(problem, Direction::backward) == Space::spectral;
    if (line.wave_vector_file && !(problem.sphere && has_spectrum)) {
      throw BadRequest("--wave-vectors lists a sphere's modes, and neither file is a sphere; leave it out");
    }
    require_own_files(line, typed, blueprint.schedules.front().arrays.back().most_bytes() == 0);
  });

  const RunReport report = run_streamed_or_on_ranks(line, job, input, source, request, typed, blueprint);
  const std::string result =
      problem.pipeline.empty() ? fmt::format("{} transform", name_of(requested_direction(line))) : "pipeline's result";
  job.print(fmt::format("{}\nwrote the {} to {}: {}, shape {}\n{}", report.where, result, line.output,
                        report.target.type.name(), as_tuple(report.target.shape), report.sums));
}

}  // namespace wefft::cli
