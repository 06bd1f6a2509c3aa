#include "wefft/context.hpp"

#include <algorithm>
#include <cstdlib>

#include "planner/fail.hpp"
#include "planner/validate.hpp"
#include "runtime/state.hpp"
#include "runtime/topology.hpp"

namespace wefft {
namespace {

using detail::ContextState;

std::shared_ptr<ContextState> make_local(const std::vector<int>& gpus, bool on_gpu, const ContextOptions& options) {
  if (options.nccl != nullptr) fail<BadRequest>("a local context does not use NCCL; leave ContextOptions::nccl null");
  auto state = std::make_shared<ContextState>(nullptr, options);
  state->backend = on_gpu ? make_gpu_backend(state->team, gpus, nullptr) : make_cpu_backend(state->team);
  const MachineFile file = parse_machine(options.machine);
  Machine found{.ranks = count(gpus),
                .gpu = on_gpu || !file.arch ? state->backend->gpu() : typical_gpu(*file.arch),
                .why_no_peers = "their GPUs have no peer access",
                .gpus = on_gpu ? Groups::labelled(gpus) : Groups::of_size(1)};
  found.peers = state->backend->local_peers(overridden(found, file).peers);
  state->machine = overridden(found, file);
  state->gpus = gpus;
  return state;
}

}  // namespace

int select_gpu() {
  const int gpus = gpu_count();
  if (gpus == 0) return -1;
  long local_rank = 0;
  // Slurm's comes last, since it is also set under an mpirun that Slurm started.
  for (const char* variable :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
    if (const char* value = std::getenv(variable)) {
      local_rank = std::max(0L, std::strtol(value, nullptr, 10));
      break;
    }
  }
  const auto gpu = static_cast<int>(local_rank % gpus);
  set_current_gpu(gpu);
  return gpu;
}

ContextState::~ContextState() { free_unmapped_memory(); }

void ContextState::check_local(int local) const {
  if (local < 0 || local >= local_ranks()) {
    fail<BadRequest>("this process has no rank number {}; its ranks count from 0 to {}", local, local_ranks() - 1);
  }
}

void ContextState::begin_call(const std::function<std::string()>& call) {
  team.watchdog().check();
  if (checks_calls) team.require_same(call(), "all must make the same calls in the same order");
}

Context::Context(std::shared_ptr<ContextState> state) : state_(std::move(state)) {}

Context Context::local(const std::vector<int>& gpus, const ContextOptions& options) {
  validate_rank_count(static_cast<Index>(gpus.size()));
  return Context(make_local(gpus, true, options));
}

Context Context::cpu(int ranks, const ContextOptions& options) {
  validate_rank_count(ranks);
  return Context(make_local(std::vector(ranks, -1), false, options));
}

Context Context::join(std::unique_ptr<detail::Communicator> communicator, Device device,
                      const ContextOptions& options) {
  validate_rank_count(communicator->size());
  auto state = std::make_shared<ContextState>(std::move(communicator), options);
  Team& team = state->team;

  const bool on_gpu = device == Device::gpu || (device == Device::automatic && gpu_count() > 0);
  if (team.minimum(on_gpu ? 1 : 0) != -team.minimum(on_gpu ? -1 : 0)) {
    fail<Unsupported>("some ranks would run on a GPU and some on the CPU; give each a GPU, or ask for the CPU on all");
  }
  MachineFile file;
  team.together([&] { file = parse_machine(options.machine); });
  for (const std::string& option :
       {options.machine.empty() ? "has no machine" : "has the machine " + options.machine,
        std::string(options.check_calls ? "checks calls" : "does not check calls"),
        std::string(options.nccl != nullptr ? "has an NCCL communicator" : "has none for NCCL")}) {
    team.require_same(option, "give all the same options");
  }
  team.together([&] {
    if (!on_gpu && options.nccl != nullptr)
      fail<BadRequest>("NCCL needs GPUs; leave ContextOptions::nccl null on the CPU");
    state->gpus = {on_gpu ? current_gpu() : -1};
    state->backend = on_gpu ? make_gpu_backend(team, state->gpus, options.nccl) : make_cpu_backend(team);
  });
  state->machine = find_machine(team, *state->backend, on_gpu, file);
  return Context(std::move(state));
}

int Context::size() const { return state_->machine.ranks; }
int Context::first_rank() const { return state_->first_rank(); }
int Context::local_ranks() const { return state_->local_ranks(); }
bool Context::on_gpu() const { return state_->gpus.front() >= 0; }
std::string Context::machine() const { return to_json(state_->machine); }
void Context::check() const { state_->team.watchdog().check(); }

void Context::synchronize() const {
  state_->backend->synchronize();
  check();
}

int Context::gpu(int local) const {
  state_->check_local(local);
  return state_->gpus[local];
}

std::string Context::describe() const {
  return fmt::format("{} rank{} {} on {}", size(), size() == 1 ? "" : "s",
                     state_->machine.shares_graph() ? "in one process" : "over MPI", state_->backend->name());
}

}  // namespace wefft
