#include "cli/request.hpp"

#include "cli/file.hpp"
#include "planner/choices_json.hpp"
#include "planner/names.hpp"
#include "planner/problem_json.hpp"
#include "planner/validate.hpp"
#include "runtime/diagnosis.hpp"

namespace wefft::cli {
namespace {

std::string read_json_file(const std::string& path) {
  // One byte over the limit for JSON, so that the parser refuses an endless file.
  return File::for_reading(path).read_up_to((Index{64} << 20) + 1);
}

Gpu requested_gpu(const CommandLine& line) {
  if (!line.arch) return line.device == Device::cpu ? Gpu{} : gpu_to_plan_for();
  constexpr std::string_view kPrefix = "sm_";
  if (!line.arch->starts_with(kPrefix)) fail<BadRequest>("--arch is '{}'; write it as in sm_80 or sm_90", *line.arch);
  return typical_gpu(parse_number<int>(line.arch->substr(kPrefix.size()), "the number in --arch"));
}

// Outside a job, the transport is the only sign that the plan is meant for several processes.
Ranks requested_driver(Transport transport, Device device, const Job& job) {
  if (transport == Transport::nccl) return Ranks::gpu_processes;
  if (transport == Transport::mpi) return Ranks::cpu_processes;
  if (job.size() == 1) return Ranks::local;
  const bool on_gpu = device == Device::gpu || (device == Device::automatic && gpu_count() > 0);
  return on_gpu ? Ranks::gpu_processes : Ranks::cpu_processes;
}

}  // namespace

Problem partial_problem(const CommandLine& line, Problem defaults) {
  Problem problem = std::move(defaults);
  if (const auto& path = line.problem_file) {
    problem = parse_problem(read_json_file(*path), fmt::format("the problem file '{}'", *path), problem);
  }
  if (line.shape) problem.shape = parse_shape(*line.shape);
  if (line.kind) problem.kind = parse_kinds(*line.kind);
  if (line.precision) problem.precision = parse_name<Precision>(*line.precision);
  if (line.batch) problem.batch = parse_number<Index>(*line.batch, "--batch");
  if (line.norm) problem.norm = parse_name<Norm>(*line.norm);
  if (line.decomposition) problem.decomposition = parse_decomposition(*line.decomposition);
  if (line.output_distribution) problem.output_distribution = parse_name<OutputDistribution>(*line.output_distribution);
  if (line.whole_axis) problem.whole_axis = parse_number<int>(*line.whole_axis, "--whole-axis");
  if (line.in_place) problem.in_place = *line.in_place;
  if (line.overwrite_source) problem.overwrite_source = *line.overwrite_source;
  return problem;
}

Problem requested_problem(const CommandLine& line) {
  Problem problem = partial_problem(line, {});
  if (problem.shape.empty()) {
    throw BadRequest("the problem has no shape; give one, as in --shape 64x48x32, or a --problem file that has one");
  }
  return problem;
}

int requested_ranks(const CommandLine& line, const Problem& problem, const Job& job) {
  Index ranks = job.size();
  if (line.ranks) {
    ranks = parse_number<Index>(*line.ranks, "--ranks");
  } else if (job.size() == 1) {
    for (int parts : problem.decomposition.grid) {
      if (ranks <= kMostRanks) ranks *= std::max(1, parts);
    }
  }
  validate_rank_count(ranks);
  if (job.size() > 1 && ranks != job.size()) {
    fail<BadRequest>("--ranks is {}, but this job has {} processes, each of which is one rank; leave --ranks out",
                     ranks, job.size());
  }
  return static_cast<int>(ranks);
}

PlanOptions requested_options(const CommandLine& line) {
  PlanOptions options{.engine = parse_name<Engine>(line.engine), .transport = parse_name<Transport>(line.transport)};
  if (line.choices_file) {
    options.choices = read_json_file(*line.choices_file);
    try {
      parse_choices(options.choices);
    } catch (const BadRequest& error) {
      fail<BadRequest>("in '{}': {}", *line.choices_file, error.what());
    }
  }
  return options;
}

Blueprint requested_blueprint(const CommandLine& line, const Job& job) {
  const Problem problem = requested_problem(line);
  const PlanOptions options = requested_options(line);
  const Choices fixed = with_options(parse_choices(options.choices), options.engine, options.transport);
  const Machine machine{.ranks = requested_ranks(line, problem, job),
                        .driven_as = requested_driver(fixed.transport, line.device, job),
                        .gpu = requested_gpu(line)};
  return make_blueprint(problem, machine, fixed);
}

}  // namespace wefft::cli
