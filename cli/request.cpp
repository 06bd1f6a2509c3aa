#include "cli/request.hpp"

#include "cli/file.hpp"
#include "planner/choices_json.hpp"
#include "planner/machine_json.hpp"
#include "planner/names.hpp"
#include "planner/overlap.hpp"
#include "planner/problem_json.hpp"
#include "planner/validate.hpp"
#include "runtime/diagnosis.hpp"

namespace wefft::cli {
namespace {

std::string read_json_file(const std::string& path) {
  // One byte over the limit for JSON, so that the parser refuses an endless file.
  return File::for_reading(path).read_up_to((Index{64} << 20) + 1);
}

// Adds the file's name to what `parse` refuses.
template <class Parse>
auto parse_file(const std::string& path, const Parse& parse) {
  try {
    return parse();
  } catch (const BadRequest& error) {
    fail<BadRequest>("in '{}': {}", path, error.what());
  }
}

// Outside a job, only the transport and the machine show that a plan is meant for several processes.
Ranks requested_driver(const CommandLine& line, Transport transport, const MachineFile& file, int ranks,
                       const Job& job) {
  if (transport == Transport::nccl || transport == Transport::peer_and_nccl) return Ranks::gpu_processes;
  if (job.size() > 1 && !line.machine_file) {
    const bool on_gpu = line.device == Device::gpu || (line.device == Device::automatic && gpu_count() > 0);
    return on_gpu ? Ranks::gpu_processes : Ranks::cpu_processes;
  }
  const bool has_nodes = file.nodes && file.nodes->first_outsider(ranks) < ranks;
  const bool is_cluster = has_nodes || file.nccl.has_value() || file.gpu_aware_mpi.has_value();
  const bool copies = transport == Transport::copy || transport == Transport::peer_and_copy;
  const bool uses_mpi = transport == Transport::mpi || transport == Transport::peer_and_mpi;
  if (job.size() == 1 && !uses_mpi && (copies || !is_cluster)) return Ranks::local;
  return line.device == Device::cpu ? Ranks::cpu_processes : Ranks::gpu_processes;
}

Machine requested_machine(const CommandLine& line, int ranks, Transport transport, const Job& job) {
  MachineFile file = parse_machine(line.machine);
  if (line.arch) file.arch = parse_arch(*line.arch, "--arch");
  Machine machine{.ranks = ranks, .driven_as = requested_driver(line, transport, file, ranks, job)};
  if (file.arch) {
    machine.gpu = typical_gpu(*file.arch);
  } else if (line.device != Device::cpu) {
    machine.gpu = gpu_to_plan_for();
  }
  return overridden(machine, file);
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
  if (line.wire) problem.wire = parse_name<Wire>(*line.wire);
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

std::string read_machine(const std::string& path) {
  std::string text = read_json_file(path);
  if (text.empty()) fail<BadRequest>(R"('{}' is empty; a machine is JSON, such as {{"ranks_per_node": 4}})", path);
  parse_file(path, [&] { return parse_machine(text); });
  return text;
}

int requested_ranks(const CommandLine& line, const Problem& problem, const Job& job) {
  const std::optional<int> of_machine = parse_machine(line.machine).ranks;
  Index ranks = job.size();
  if (line.ranks) {
    ranks = parse_number<Index>(*line.ranks, "--ranks");
  } else if (job.size() == 1 && of_machine) {
    ranks = *of_machine;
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
  if (of_machine && *of_machine != ranks) {
    fail<BadRequest>("'{}' is for {} ranks, and there are {}; give ranks_per_node alone to suit any number",
                     line.machine_file.value_or(""), *of_machine, ranks);
  }
  return static_cast<int>(ranks);
}

PlanOptions requested_options(const CommandLine& line) {
  PlanOptions options{.engine = parse_name<Engine>(line.engine), .transport = parse_name<Transport>(line.transport)};
  options.effort = line.effort.value_or(options.effort);
  options.tuning_budget = line.budget;
  Choices choices;
  if (line.choices_file) {
    options.choices = read_json_file(*line.choices_file);
    choices = parse_file(*line.choices_file, [&] { return parse_choices(options.choices); });
  }
  if (line.chunks) {
    choices.chunks = parse_number<int>(*line.chunks, "--chunks");
    if (*choices.chunks < 1 || *choices.chunks > kMostChunks) {
      fail<BadRequest>("--chunks is {}; it must be from 1 to {}", *choices.chunks, kMostChunks);
    }
    options.choices = to_json(choices);
  }
  return options;
}

Blueprint requested_blueprint(const CommandLine& line, const Job& job) {
  const Problem problem = requested_problem(line);
  const PlanOptions options = requested_options(line);
  const Choices fixed = with_options(parse_choices(options.choices), options.engine, options.transport);
  int ranks = requested_ranks(line, problem, job);
  const MachineFile file = parse_machine(line.machine);
  if (file.nodes && !file.ranks && !line.ranks && job.size() == 1 && problem.decomposition.grid.empty()) {
    ranks = file.nodes->first_outsider(kMostRanks);
  }
  const Machine machine = requested_machine(line, ranks, fixed.transport, job);
  return make_blueprint(problem, machine, fixed);
}

}  // namespace wefft::cli
