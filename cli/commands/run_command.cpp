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
#include "planner/problem/choices_json.hpp"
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
    ModeOrder(problem).follow_file(path);
    return true;
  } catch (const BadRequest&) {
    return false;
  }
}

// The files that the run reads and that have a value for each mode of a sphere. Throws `BadRequest` if a flag gives an
// order of modes to a run that neither reads nor writes such a file.
std::vector<std::string> sphere_inputs(const CommandLine& line, const Problem& problem, const TypedBindings& ports) {
  const auto is_spectrum = [&](Direction reader) { return space_read_by(problem, reader) == Space::spectral; };
  if (!problem.sphere ||
      !(is_spectrum(Direction::forward) || is_spectrum(Direction::backward) || ports.has_spectral_field())) {
    if (!line.wave_vector_file && !line.mode_order) return {};
    fail<BadRequest>("{} a sphere's modes, and no file is a sphere; leave it out",
                     line.mode_order ? "--mode-order orders" : "--wave-vectors lists");
  }
  std::vector<std::string> paths = ports.spectra_read();
  if (is_spectrum(requested_direction(line))) paths.push_back(line.input);
  return paths;
}

// A file with a mark must have the run's order. A file without one comes from NumPy or from wefft 0.1.0, which wrote
// and read the ranks' lists in turn. `is_ambiguous` says whether that order may be meant, and is another.
void require_order(const std::string& path, const ModeOrder& modes, const std::function<bool()>& is_ambiguous) {
  const std::string mark = read_npy_header(open_npy(path)).comment;
  if (!mark.empty() && mark != modes.mark()) {
    fail<BadRequest>(
        "'{}' was written with other modes than this run has, or in another order; give the problem, and the "
        "--wave-vectors or --mode-order, that it was written with",
        path);
  }
  if (mark.empty() && is_ambiguous()) {
    fail<BadRequest>(
        "'{}' does not say in which order it has the sphere's modes, and with these ranks and this storage two are "
        "possible; give its list with --wave-vectors, or --mode-order sorted, or --mode-order ranks if wefft 0.1.0 "
        "wrote "
        "it with the same flags",
        path);
  }
}

// The process grid of the plan, which decides what modes each rank holds.
std::vector<int> grid_of(const CommandLine& line, const PlanOptions& options, const Blueprint& usual) {
  if (line.plan_file) return requested_plan_file(line).targets.front().choices.grid;
  return make_blueprint(usual.problem, usual.machine, {.grid = parse_choices(options.choices).grid}).choices.grid;
}

// A rank may hold the mode -G of a half sphere where the files have G. A spectrum's value there is the conjugate, but a
// port's value is unknown. So with such a port, the ranks are given the files' own list.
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
  HostTransform transform(job, line, problem_on_ranks(line, request, ranks), request.options);
  BoundPorts ports =
      job.together([&] { return BoundPorts(transform.context(), transform.plan(), request.ports, request.modes); });

  const NpyHeader target = request.header_of_result(transform.layout_read_by(opposite(direction), 0), direction);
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
      // A line that is too long for slices may fit whole.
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
  const PlanOptions options = job.together([&] { return requested_options(line); });
  const std::vector<std::string> spectra = job.together([&] { return sphere_inputs(line, problem, ports); });
  // The list is read if a sphere is, and also if it has these modes already, since stored spectra depend on its order.
  const bool reads_list = job.together(
      [&] { return line.wave_vector_file && (!spectra.empty() || lists_modes_of(problem, *line.wave_vector_file)); });
  const ModeOrder modes = job.together([&] {
    const auto by_rank = [&] { return modes_by_rank(problem, grid_of(line, options, blueprint)); };
    ModeOrder order(problem);
    if (reads_list) order.follow_file(line.wave_vector_file.value());
    if (line.mode_order == "ranks") order.follow(by_rank(), "--mode-order ranks");
    for (const std::string& path : spectra)
      require_order(path, order, [&] { return !reads_list && !line.mode_order && by_rank() != order.list(); });
    return order;
  });
  const RunRequest request{
      input, source, files, ports, modes, options, reads_list ? std::nullopt : line.wave_vector_file};
  job.on_first_process([&] { require_own_files(line, request, schedule.target().most_bytes() == 0); });

  const RunReport report = run_streamed_or_on_ranks(line, job, request, blueprint);
  const std::string result =
      problem.pipeline.empty() ? fmt::format("{} transform", name_of(requested_direction(line))) : "pipeline's result";
  job.print(fmt::format("{}\nwrote the {} to {}: {}, shape {}\n{}", report.where, result, line.output,
                        report.target.type.name(), as_tuple(report.target.shape), report.sums));
}

}  // namespace wefft::cli
