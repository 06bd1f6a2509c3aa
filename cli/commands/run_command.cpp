#include "cli/commands/commands.hpp"
#include "cli/npy/npy_blocks.hpp"
#include "cli/request/own_outputs.hpp"
#include "cli/request/request.hpp"
#include "cli/request/streaming.hpp"
#include "cli/run/bound_ports.hpp"
#include "cli/run/file_problem.hpp"
#include "cli/run/host_transform.hpp"
#include "cli/run/run_files.hpp"
#include "cli/run/streamed_run.hpp"
#include "planner/base/fail.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft::cli {
namespace {

// The output may replace the input, unless it is empty. No other file may be replaced.
void require_own_files(const CommandLine& line, const RunRequest& request, bool has_only_sums) {
  const bool replaces_input = is_same_file(line.output, line.input);
  if (replaces_input && has_only_sums)
    fail<BadRequest>("the pipeline gives only sums, so '{}' would become empty; choose another output", line.output);
  std::vector<NamedFile> inputs = request.ports.files(false);
  inputs.push_back({"the input", line.input});
  if (replaces_input) std::erase_if(inputs, [&](const NamedFile& one) { return is_same_file(one.path, line.input); });
  std::vector<NamedFile> outputs = request.ports.files(true);
  outputs.insert(outputs.begin(), {"the output", line.output});
  if (line.wave_vector_file)
    (request.modes_to_write ? outputs : inputs).push_back({"the list of wave vectors", *line.wave_vector_file});
  require_own_outputs(line, outputs, inputs);
}

bool lists_modes_of(const Problem& problem, const std::string& path) {
  try {
    const ModeOrder listed(problem, path);
    return true;
  } catch (const BadRequest&) {
    return false;
  }
}

// Whether --wave-vectors names a file to read. It does if a sphere is read, whose order only that file can tell, and if
// the file lists these modes already, since the spectra that were stored with it depend on its order.
bool reads_wave_vectors(const CommandLine& line, const Problem& problem, const TypedBindings& ports) {
  if (!line.wave_vector_file) return false;
  const auto is_spectrum = [&](Direction reader) { return space_read_by(problem, reader) == Space::spectral; };
  if (!problem.sphere ||
      !(is_spectrum(Direction::forward) || is_spectrum(Direction::backward) || ports.has_spectral_field())) {
    throw BadRequest("--wave-vectors lists a sphere's modes, and no file is a sphere; leave it out");
  }
  return is_spectrum(requested_direction(line)) || ports.reads_spectral_field() ||
         lists_modes_of(problem, *line.wave_vector_file);
}

// Ranks may hold the mode -G of a half sphere where the files have G. That conjugates a spectrum, but what it does to
// a port is unknown, so then they are given the files' own list.
Problem problem_on_ranks(const CommandLine& line, const RunRequest& request, int ranks) {
  Problem problem = request.files.problem;
  if (problem.sphere && Dimensions(problem).real_dim && request.ports.has_spectral_field() && !line.plan_file) {
    problem.sphere = request.modes.dealt_to(ranks);
    problem.output.blocks.clear();
  }
  return problem;
}

RunReport run_on_ranks(const CommandLine& line, const Job& job, const RunRequest& request, int ranks) {
  const Direction direction = requested_direction(line);
  HostTransform transform(job, line, problem_on_ranks(line, request, ranks));
  BoundPorts ports =
      job.together([&] { return BoundPorts(transform.context(), transform.plan(), request.ports, request.modes); });

  const NpyHeader target = header_of_result(request.files, transform.target_layout(direction), request.source.type);
  RunFiles files(job);
  const File& output = files.add(line.output, target);
  ports.reserve_sums(files);
  if (request.modes_to_write) request.modes.write(job, files, *request.modes_to_write);
  const auto fill = [&](HostBlock& block) {
    request.modes.locate(block);
    read_block(request.input, request.source, block, request.files.conversion);
  };
  const auto take = [&](HostBlock block) {
    job.together([&] { request.modes.locate(block); });
    write_block(job, output, target, std::move(block));
  };
  transform.execute(direction, fill, take, ports.bindings());
  RunReport report{transform.describe(), target, ports.report(job)};
  files.commit();
  return report;
}

RunReport run_streamed_or_on_ranks(const CommandLine& line, const Job& job, const RunRequest& request,
                                   const Blueprint& blueprint) {
  const bool must_stream = job.together(
      [&] { return asks_to_stream(line, job) || (job.size() == 1 && !line.plan_file && !fits(line, blueprint)); });
  if (must_stream || (job.size() == 1 && is_better_streamed(line, blueprint))) {
    try {
      return run_streamed(line, job, request);
    } catch (const BadRequest&) {
      // A line that is too long for tiles may fit whole.
      if (must_stream) throw;
    }
  }
  return run_on_ranks(line, job, request, blueprint.machine.ranks);
}

}  // namespace

void run_command(const CommandLine& line, const Job& job) {
  const File input = job.together([&] { return open_npy(line.input); });
  const NpyHeader source = job.together([&] { return read_npy_header(input); });
  const FileProblem files = job.together([&] { return problem_for(line, source, job); });
  const Problem& problem = files.problem;
  const Blueprint blueprint =
      job.together([&] { return make_blueprint(problem, {.ranks = requested_ranks(line, problem, job)}); });
  const Schedule& schedule = blueprint.schedules.front();
  const TypedBindings ports = job.together([&] { return TypedBindings(schedule, line.bindings); });
  const bool reads_modes = job.together([&] { return reads_wave_vectors(line, problem, ports); });
  const ModeOrder modes =
      job.together([&] { return ModeOrder(problem, reads_modes ? line.wave_vector_file : std::nullopt); });
  const RunRequest request{input, source, files, ports, modes, reads_modes ? std::nullopt : line.wave_vector_file};
  job.together([&] {
    if (job.is_first()) require_own_files(line, request, schedule.arrays.back().most_bytes() == 0);
  });

  const RunReport report = run_streamed_or_on_ranks(line, job, request, blueprint);
  const std::string result =
      problem.pipeline.empty() ? fmt::format("{} transform", name_of(requested_direction(line))) : "pipeline's result";
  job.print(fmt::format("{}\nwrote the {} to {}: {}, shape {}\n{}", report.where, result, line.output,
                        report.target.type.name(), as_tuple(report.target.shape), report.sums));
}

}  // namespace wefft::cli
