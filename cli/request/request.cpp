#include "cli/request/request.hpp"

#include <algorithm>

#include "build_config.hpp"
#include "cli/machine/diagnosis.hpp"
#include "codegen/files.hpp"
#include "planner/base/json_text.hpp"
#include "planner/passes/overlap.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/given.hpp"
#include "planner/problem/halo_problem.hpp"
#include "planner/problem/machine_json.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/problem_json.hpp"
#include "planner/problem/problem_keys.hpp"
#include "planner/problem/validate.hpp"
#include "runtime/plan/tuning_file.hpp"
#include "runtime/plan_request.hpp"

namespace wefft::cli {
namespace {

// Outside a job, only the transport and the machine show that a plan is meant for several processes.
Ranks requested_driver(const CommandLine& line, Transport transport, const MachineFile& file, int ranks,
                       const Job& job) {
  if (transport == Transport::nccl || transport == Transport::peer_and_nccl) return Ranks::gpu_processes;
  if (job.size() > 1 && !line.machine_file) {
    return line.device == Device::gpu || gpus_to_use(line) > 0 ? Ranks::gpu_processes : Ranks::cpu_processes;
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

// Without a machine file, the plan file's own machine is used. If that has one node, its ranks share one process.
Blueprint blueprint_in_plan_file(const CommandLine& line, const Job& job) {
  const PlanFile file = requested_plan_file(line);
  const int ranks = requested_ranks(line, file.problem, job);
  Machine machine = file.machine_of(file.targets.front());
  if (line.machine_file) {
    machine = requested_machine(line, ranks, file.fixed.transport, job);
  } else {
    const bool is_one_node = machine.nodes.first_outsider(machine.ranks) == machine.ranks;
    const auto is_local = [](const PlanFile::Target& target) { return target.is_local; };
    if (job.size() == 1 && is_one_node && std::any_of(file.targets.begin(), file.targets.end(), is_local)) {
      machine.driven_as = Ranks::local;
    }
    machine.gpu = line.arch ? typical_gpu(parse_arch(*line.arch, "--arch")) : gpu_to_plan_for();
  }
  const bool names_arch = line.arch || parse_machine(line.machine).arch;
  const PlanFile::Target& target = file.target_for(machine, names_arch, plan_file_name(line.plan_file.value_or("")));
  if (target.arch != machine.gpu.arch) machine.gpu = typical_gpu(target.arch);
  return file.plan(target, machine);
}

// The saved tuning that `run` would follow in this process alone. A job gets none, since its links would need probing.
std::optional<Blueprint> saved_for_this_process(const CommandLine& line, const Blueprint& usual, const Choices& fixed,
                                                const Job& job) {
  const bool is_here = !line.machine_file && !line.arch && job.size() == 1 && usual.machine.shares_graph();
  if (line.effort == Effort::estimate || !is_here) return {};
  if (gpus_to_use(line) == 0 && (line.device == Device::gpu || WEFFT_HAVE_CPU == 0)) return {};
  std::vector<Tuning> tunings =
      TuningFolder().read([](const std::string& damage) { fmt::print(stderr, "wefft: {}\n", damage); });
  // The rest of a tuning's key needs a context. One is made only if some tuning has this problem and number of ranks.
  const std::string problem = tuning_key(usual.problem, usual.machine, {}).problem;
  std::erase_if(tunings, [&](const Tuning& tuning) {
    return tuning.key.problem != problem ||
           parse_json(tuning.key.topology, "a topology")["ranks"] != usual.machine.ranks;
  });
  if (tunings.empty()) return {};
  const Context context = job.make_context(usual.machine.ranks, line.device);
  detail::ContextState& state = *detail::Access::state(context);
  state.tunings = std::move(tunings);
  Blueprint here = make_blueprint(usual.problem, state.machine, fixed);
  const std::size_t own_notes = here.notes.size();
  const std::vector<SavedPlan> saved = saved_plans(state, here, fixed);
  if (!saved.empty()) return saved.front().plan;
  return here.notes.size() > own_notes ? std::optional(here) : std::nullopt;
}

void apply_flag(const Key<Problem>& key, const std::string& text, Problem& problem) {
  if (key.name.starts_with("halo.") && !problem.halo)
    fail<BadRequest>("{} is for a halo; add --halo, or leave it out", key.flag.name);
  if (key.flag.value != nullptr) return key.parse(text, key.flag, problem);
  const std::int64_t is_on = (text == "true") != key.flag.negates ? 1 : 0;
  key.set(Given(std::span(&is_on, 1)), problem);
}

void apply_flags(const std::map<std::string, std::string>& flags, Problem& problem) {
  // Either flag replaces the file's padding, in whichever form that is.
  if (flags.contains("--pad") || flags.contains("--padded-shape")) {
    problem.pad = {};
    problem.padded_shape = {};
  }
  for (const Key<Problem>& key : problem_keys()) {
    if (key.flag.name != nullptr && flags.contains(key.flag.name)) apply_flag(key, flags.at(key.flag.name), problem);
  }
  if (flags.contains("--interleaved") && !is_halo(problem)) problem.output.interleaved = problem.input.interleaved;
}

// The number of ranks that the problem lists blocks or modes for, or 0 if it has no such list.
Index listed_ranks(const Problem& problem) {
  return std::max({std::ssize(problem.input.blocks), std::ssize(problem.output.blocks),
                   problem.sphere ? std::ssize(problem.sphere->wave_vectors) : 0});
}

}  // namespace

std::string read_problem(const CommandLine& line) {
  return line.problem_file ? read_json_file(*line.problem_file) : "";
}

Problem partial_problem(const CommandLine& line, const std::string& text, Problem defaults) {
  if (line.plan_file) return requested_plan_file(line).problem;
  Problem problem = std::move(defaults);
  if (const auto& path = line.problem_file) {
    problem = parse_problem(text, fmt::format("the problem file '{}'", *path), problem);
  }
  apply_flags(line.problem_flags, problem);
  return problem;
}

Problem requested_problem(const CommandLine& line) {
  Problem problem = partial_problem(line, read_problem(line));
  if (problem.shape.empty()) {
    throw BadRequest("the problem has no shape; give one, as in --shape 64x48x32, or a --problem file that has one");
  }
  require_direction(problem, requested_direction(line));
  return problem;
}

std::string read_machine(const std::string& path) {
  std::string text = read_json_file(path);
  if (text.empty()) fail<BadRequest>(R"('{}' is empty; a machine is JSON, such as {{"ranks_per_node": 4}})", path);
  parse_file(path, [&] { return parse_machine(text); });
  return text;
}

std::string read_choices_file(const std::string& path) {
  std::string text = read_json_file(path);
  if (text.empty()) fail<BadRequest>(R"('{}' is empty; choices are JSON, such as {{"grid": [2, 4]}})", path);
  parse_file(path, [&] { return parse_choices(text); });
  return text;
}

std::string read_plan(const std::string& path, const Job& job) {
  return job.broadcast(job.on_first_process([&] { return read_plan_bytes(path); }));
}

PlanFile requested_plan_file(const CommandLine& line) {
  return parse_plan_file(line.plan, plan_file_name(line.plan_file.value_or("")));
}

int requested_ranks(const CommandLine& line, const Problem& problem, const Job& job) {
  const std::optional<int> of_machine = parse_machine(line.machine).ranks;
  Index ranks = job.size();
  if (line.ranks) {
    ranks = parse_number<Index>(*line.ranks, "--ranks");
  } else if (job.size() == 1 && line.plan_file) {
    ranks = requested_plan_file(line).ranks();
  } else if (job.size() == 1 && of_machine) {
    ranks = *of_machine;
  } else if (job.size() == 1 && listed_ranks(problem) > 0) {
    ranks = listed_ranks(problem);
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
  if (line.plan_file) requested_plan_file(line).require_ranks(static_cast<int>(ranks), plan_file_name(*line.plan_file));
  return static_cast<int>(ranks);
}

int ranks_to_plan_for(const CommandLine& line, const Problem& problem, const Job& job) {
  const int ranks = requested_ranks(line, problem, job);
  const MachineFile file = parse_machine(line.machine);
  const bool is_open =
      !file.ranks && !line.ranks && job.size() == 1 && problem.decomposition.grid.empty() && listed_ranks(problem) == 0;
  return is_open && file.nodes ? file.nodes->first_outsider(kMostRanks) : ranks;
}

PlanOptions requested_options(const CommandLine& line) {
  PlanOptions options{.engine = parse_name<Engine>(line.engine), .transport = parse_name<Transport>(line.transport)};
  options.effort = line.effort.value_or(options.effort);
  options.tuning_budget = line.budget;
  if (line.choices_file) options.choices = read_choices_file(*line.choices_file);
  Choices choices = parse_choices(options.choices);
  if (line.workspace_limit) {
    choices.workspace_limit = parse_bytes(*line.workspace_limit);
    options.choices = to_json(choices);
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

Choices requested_choices(const CommandLine& line) {
  if (line.plan_file) return requested_plan_file(line).fixed;
  const PlanOptions options = requested_options(line);
  return with_options(parse_choices(options.choices), options.engine, options.transport);
}

Plan requested_plan(const CommandLine& line, const Context& context, const Problem& problem,
                    const PlanOptions& options) {
  if (!line.plan_file) return {context, problem, options};
  return detail::Access::plan(
      load_plan(detail::Access::state(context), [&] { return line.plan; }, plan_file_name(*line.plan_file), {}));
}

Blueprint requested_blueprint(const CommandLine& line, const Job& job) {
  if (line.plan_file) return blueprint_in_plan_file(line, job);
  const Problem problem = requested_problem(line);
  const Choices fixed = requested_choices(line);
  const Machine machine = requested_machine(line, ranks_to_plan_for(line, problem, job), fixed.transport, job);
  const Blueprint usual = make_blueprint(problem, machine, fixed);
  return saved_for_this_process(line, usual, fixed, job).value_or(usual);
}

}  // namespace wefft::cli
