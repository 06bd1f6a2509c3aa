// Making plan files, and fitting them to a context.
#include "codegen/plan_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "build_config.hpp"
#include "codegen/kernel_cache.hpp"
#include "planner/base/json_text.hpp"
#include "planner/problem/links.hpp"
#include "planner/problem/machine_json.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/validate.hpp"
#include "planner/verify/verifier.hpp"

namespace wefft {
namespace {

std::string describe_ranks(int ranks, const Groups& peers) {
  int groups = 0;
  for (int rank = 0; rank < ranks; ++rank) groups += peers.leader(rank) == rank ? 1 : 0;
  if (ranks == 1) return "1 rank";
  if (groups == 1) return fmt::format("{} ranks that are all peers", ranks);
  if (groups == ranks) return fmt::format("{} ranks of which none are peers", ranks);
  std::vector<int> first = peers.members(0, ranks);
  constexpr int kMostListed = 8;
  const bool is_long = count(first) > kMostListed;
  if (is_long) first.resize(kMostListed);
  return fmt::format("{} ranks in {} groups of peers (the first has ranks {}{})", ranks, groups, fmt::join(first, " "),
                     is_long ? " ..." : "");
}

bool uses_no_peers(Transport transport) {
  return transport == Transport::nccl || transport == Transport::mpi || transport == Transport::copy;
}

}  // namespace

int PlanFile::ranks() const { return parse_machine(machine).ranks.value(); }

Machine PlanFile::machine_of(const Target& target) const {
  const MachineFile described = parse_machine(machine);
  return overridden(
      {described.ranks.value(), target.is_local ? Ranks::local : Ranks::gpu_processes, typical_gpu(target.arch)},
      described);
}

std::shared_ptr<const std::string> PlanFile::cubin_for(const KernelSource& source, int arch) const {
  const std::string key = source_key(source);
  const auto found = std::find_if(kernels.begin(), kernels.end(),
                                  [&](const Kernel& kernel) { return kernel.arch == arch && kernel.key == key; });
  return found == kernels.end() ? nullptr : found->cubin;
}

std::string PlanFile::made_for() const {
  std::set<int> archs;
  std::set<bool> kinds;
  for (const Target& target : targets) {
    archs.insert(target.arch);
    kinds.insert(target.is_local);
  }
  const Machine planned = machine_of(targets.front());
  const std::string ranks = uses_no_peers(fixed.transport) && planned.ranks > 1
                                ? fmt::format("{} ranks with the {} transport", planned.ranks, name_of(fixed.transport))
                                : describe_ranks(planned.ranks, planned.peers);
  const char* kind = kinds.size() > 1           ? ""
                     : targets.front().is_local ? ", in a local context"
                                                : ", in a context of processes";
  return fmt::format("{}, on sm_{}{}", ranks, fmt::join(archs, " or sm_"), kind);
}

void PlanFile::require_ranks(int actual, std::string_view name) const {
  if (actual == ranks()) return;
  fail<BadRequest>("{0} was made for {1}, and this context has {2} rank{3}; run 'wefft compile' with --ranks {2}", name,
                   made_for(), actual, actual == 1 ? "" : "s");
}

const PlanFile::Target& PlanFile::target_for(const Machine& actual, bool on_gpu, std::string_view name) const {
  const auto refuse = [&](const std::string& here, std::string_view remedy) {
    fail<BadRequest>("{} was made for {}, and this context {}; {}", name, made_for(), here, remedy);
  };
  const Machine planned = machine_of(targets.front());
  require_ranks(actual.ranks, name);
  for (int rank = 0; rank < actual.ranks && !uses_no_peers(fixed.transport); ++rank) {
    if (planned.peers.leader(rank) == actual.peers.leader(rank)) continue;
    const std::string why = actual.peers.joins(rank, planned.peers.leader(rank))
                                ? ""
                                : ": " + why_not_peers(actual, planned.peers.leader(rank), rank);
    refuse("has " + describe_ranks(actual.ranks, actual.peers) + why,
           "run 'wefft compile' with a --machine that describes it, or a --transport that needs no peers");
  }
  const Target* nearest = nullptr;
  for (const Target& target : targets) {
    if (target.is_local != actual.shares_graph()) continue;
    if (nearest == nullptr || target.arch == actual.gpu.arch) nearest = &target;
  }
  if (nearest == nullptr)
    refuse(actual.shares_graph() ? "is local" : "is one of processes", "compile it with another --transport");
  if (on_gpu && nearest->arch != actual.gpu.arch) {
    refuse(fmt::format("is on sm_{}", actual.gpu.arch),
           fmt::format("run 'wefft compile' with --arch sm_{}", actual.gpu.arch));
  }
  return *nearest;
}

Blueprint PlanFile::plan(const Target& target, const Machine& actual) const {
  // Kernels are the same for NCCL and MPI, so a context takes the link that it has.
  Choices choices = with_plain_forms(target.choices);
  choices.transport = fixed.transport;
  choices.workspace_limit = fixed.workspace_limit;
  try {
    // The file has the kernels of one way only, and both ways work between any peers.
    Machine as_planned = actual;
    as_planned.peer_loads = machine_of(target).peer_loads;
    return make_blueprint(problem, as_planned, choices);
  } catch (const Error&) {
    Blueprint blueprint = make_blueprint(problem, actual,
                                         {.grid = choices.grid,
                                          .transport = fixed.transport,
                                          .engines = fixed.engines,
                                          .workspace_limit = fixed.workspace_limit});
    blueprint.notes.emplace_back(
        "the plan file's choices do not suit this wefft or this device, so they were made anew");
    return blueprint;
  }
}

void PlanFile::require_kernels(const Blueprint& blueprint, int arch, std::string_view name,
                               const std::function<void()>& find_compiler) const {
  const std::vector<KernelSource> sources = generate_kernels(blueprint);
  if (std::all_of(sources.begin(), sources.end(), [&](const KernelSource& one) { return cubin_for(one, arch); }))
    return;
  try {
    find_compiler();
  } catch (const Unsupported& error) {
    fail<Unsupported>(
        "{} has the kernels of wefft {}, and this wefft needs others for sm_{}; run 'wefft compile' again. They cannot "
        "be compiled here: {}",
        name, writer, arch, error.what());
  }
}

PlanFile compile_plan_file(const Problem& problem, int ranks, std::string_view machine, std::vector<int> archs,
                           const Choices& fixed) {
  const MachineFile described = parse_machine(machine);
  if (ranks == 0 && !described.ranks)
    fail<BadRequest>("a plan file needs a number of ranks; give one, or a machine that has one");
  if (archs.empty() && !described.arch)
    fail<BadRequest>("a plan file needs an architecture; give one such as sm_90, or a machine that has one");
  if (ranks == 0) ranks = *described.ranks;
  if (archs.empty()) archs.push_back(*described.arch);
  validate_rank_count(ranks);
  MachineFile of_any_arch = described;
  of_any_arch.arch.reset();
  // Only what decides the plan is kept, so that a comment or a bandwidth does not change the file.
  nlohmann::json topology = nlohmann::json::parse(topology_of(overridden({ranks, Ranks::gpu_processes}, of_any_arch)));
  topology.erase("gpu_aware_mpi");

  PlanFile file{.writer = build::kVersion,
                .problem = problem,
                .machine = topology.dump(),
                .fixed = fixed,
                .targets = {},
                .kernels = {}};
  for (int arch : std::set(archs.begin(), archs.end())) {
    std::vector<KernelSource> sources;
    for (bool is_local : {false, true}) {
      const bool only_local = fixed.transport == Transport::copy || fixed.transport == Transport::peer_and_copy;
      const bool suits_both = fixed.transport == Transport::automatic || fixed.transport == Transport::peer;
      if (!suits_both && is_local != only_local) continue;
      PlanFile::Target target{arch, is_local, {}};
      const Machine planned = file.machine_of(target);
      // Whether ranks share GPUs decides the overlap, and a reader needs only the choice.
      Machine sharing = planned;
      sharing.gpus = overridden({ranks, Ranks::gpu_processes}, of_any_arch).gpus;
      target.choices = make_blueprint(problem, sharing, fixed).choices;
      const Blueprint blueprint = file.plan(target, planned);  // A reader plans so, and must find every kernel.
      for (Direction direction : directions_of(problem)) verify(make_program(blueprint, direction, 0));
      file.targets.push_back(std::move(target));
      sources = generate_kernels(blueprint, std::move(sources));
    }
    if (sources.empty()) continue;
    std::vector<std::string> cubins = KernelCache().binaries(*make_nvrtc_compiler(arch), sources);
    for (int index = 0; index < count(sources); ++index) {
      file.kernels.push_back({arch, sources[index].name, source_key(sources[index]),
                              std::make_shared<const std::string>(std::move(cubins[index]))});
    }
  }
  return file;
}

}  // namespace wefft
