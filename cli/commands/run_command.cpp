#include "cli/commands/commands.hpp"
#include "cli/request/own_outputs.hpp"
#include "cli/request/request.hpp"
#include "cli/request/streaming.hpp"
#include "cli/run/run.hpp"
#include "planner/base/fail.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft::cli {
namespace {

// The output may replace the input, unless it is empty. No other file may be replaced.
void require_own_files(const CommandLine& line, const RunRequest& request) {
  const bool replaces_input = request.input && is_same_file(line.output, line.input);
  if (replaces_input && request.blueprint.schedules.front().target().most_bytes() == 0)
    fail<BadRequest>("the pipeline gives only sums, so '{}' would become empty; choose another output", line.output);
  std::vector<NamedFile> inputs = request.ports.files_read;
  if (request.input) inputs.push_back({"the input", line.input});
  if (replaces_input) std::erase_if(inputs, [&](const NamedFile& one) { return is_same_file(one.path, line.input); });
  std::vector<NamedFile> outputs = request.ports.files_written;
  outputs.insert(outputs.begin(), {"the output", line.output});
  if (line.wave_vector_file)
    (request.modes_to_write ? outputs : inputs).push_back({"the list of wave vectors", *line.wave_vector_file});
  require_own_outputs(line, outputs, inputs);
}

bool lists_modes_of(const Problem& problem, const std::string& path) {
  try {
    ModeOrder modes(problem);
    follow_mode_list(modes, path);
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
      (!is_spectrum(Direction::forward) && !is_spectrum(Direction::backward) && ports.spectral_fields.empty())) {
    if (!line.wave_vector_file && !line.mode_order) return {};
    fail<BadRequest>("{} a sphere's modes, and no file is a sphere; leave it out",
                     line.mode_order ? "--mode-order orders" : "--wave-vectors lists");
  }
  std::vector<std::string> paths = ports.spectra_read;
  if (!line.input.empty() && is_spectrum(requested_direction(line))) paths.push_back(line.input);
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
        "wrote it with the same flags",
        path);
  }
}

// The process grid of the plan, which decides what modes each rank holds.
std::vector<int> grid_of(const CommandLine& line, const PlanOptions& options, const Blueprint& usual) {
  if (line.plan_file) return requested_plan_file(line).targets.front().choices.grid;
  return make_blueprint(usual.problem, usual.machine, {.grid = parse_choices(options.choices).grid}).choices.grid;
}

RunRequest read_request(const CommandLine& line, const Job& job) {
  std::optional<File> input = line.input.empty() ? std::nullopt : std::optional(open_npy(line.input));
  const NpyHeader source = input ? read_npy_header(*input) : NpyHeader{};
  const FileProblem files = input ? problem_for(line, source, job) : problem_without_input(line);
  const Problem& problem = files.problem;
  const Blueprint blueprint = make_blueprint(problem, {.ranks = requested_ranks(line, problem, job)});
  const TypedBindings ports(blueprint.schedules.front(), line.bindings);
  const PlanOptions options = requested_options(line);
  const std::vector<std::string> spectra = sphere_inputs(line, problem, ports);
  // The list is read if a sphere is, and also if it has these modes already, since stored spectra depend on its order.
  const bool reads_list =
      line.wave_vector_file && (!spectra.empty() || lists_modes_of(problem, *line.wave_vector_file));
  const auto by_rank = [&] { return modes_by_rank(problem, grid_of(line, options, blueprint)); };
  ModeOrder modes(problem);
  if (reads_list) follow_mode_list(modes, line.wave_vector_file.value());
  if (line.mode_order == "ranks") modes.follow(by_rank(), "--mode-order ranks");
  for (const std::string& path : spectra)
    require_order(path, modes, [&] { return !reads_list && !line.mode_order && by_rank() != modes.list(); });
  return {std::move(input),
          source,
          files,
          blueprint,
          ports,
          std::move(modes),
          options,
          reads_list ? std::nullopt : line.wave_vector_file};
}

RunReport run_streamed_or_on_ranks(const CommandLine& line, const Job& job, const RunRequest& request) {
  const bool must_stream = job.together([&] {
    return asks_to_stream(line, job) || (job.size() == 1 && !line.plan_file && !fits(line, request.blueprint));
  });
  if (must_stream || (job.size() == 1 && is_better_streamed(line, request.blueprint))) {
    try {
      return run_streamed(line, job, request);
    } catch (const BadRequest&) {
      // A line that is too long for slices may fit whole.
      if (must_stream) throw;
    }
  }
  return run_on_ranks(line, job, request);
}

}  // namespace

void run_command(const CommandLine& line, const Job& job) {
  const RunRequest request = job.together([&] { return read_request(line, job); });
  job.on_first_process([&] { require_own_files(line, request); });
  const RunReport report = run_streamed_or_on_ranks(line, job, request);
  const std::string result = request.files.problem.pipeline.empty()
                                 ? fmt::format("{} transform", name_of(requested_direction(line)))
                                 : "pipeline's result";
  job.print(fmt::format("{}\nwrote the {} to {}: {}, shape {}\n{}", report.where, result, line.output,
                        report.target.type.name(), as_tuple(report.target.shape), report.sums));
}

}  // namespace wefft::cli
