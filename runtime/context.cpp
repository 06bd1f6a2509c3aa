#include "wefft/context.hpp"

#include <algorithm>
#include <cstdlib>

#include "planner/fail.hpp"
#include "planner/validate.hpp"
#include "runtime/collective.hpp"
#include "runtime/state.hpp"

namespace wefft {
namespace {

using detail::ContextState;

std::shared_ptr<ContextState> make_local(const std::vector<int>& gpus, bool on_gpu) {
  auto state = std::make_shared<ContextState>();
  state->communicator = make_lone_communicator();
  state->backend = on_gpu ? make_gpu_backend(*state->communicator, gpus) : make_cpu_backend(*state->communicator);
  state->machine = {count(gpus), state->backend->ranks_map_each_other() ? Ranks::local : Ranks::local_unmapped,
                    state->backend->gpu()};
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

void ContextState::check_local(int local) const {
  if (local < 0 || local >= local_ranks()) {
    fail<BadRequest>("this process has no rank number {}; its ranks count from 0 to {}", local, local_ranks() - 1);
  }
}

Context::Context(std::shared_ptr<ContextState> state) : state_(std::move(state)) {}

Context Context::local(const std::vector<int>& gpus) {
  validate_rank_count(static_cast<Index>(gpus.size()));
  return Context(make_local(gpus, true));
}

Context Context::cpu(int ranks) {
  validate_rank_count(ranks);
  return Context(make_local(std::vector(ranks, -1), false));
}

Context Context::join(std::unique_ptr<detail::Communicator> communicator, Device device) {
  validate_rank_count(communicator->size());
  auto state = std::make_shared<ContextState>();
  state->communicator = std::move(communicator);
  detail::Communicator& all = *state->communicator;

  const bool on_gpu = device == Device::gpu || (device == Device::automatic && gpu_count() > 0);
  if (all.minimum(on_gpu ? 1 : 0) != -all.minimum(on_gpu ? -1 : 0)) {
    fail<Unsupported>("some ranks would run on a GPU and some on the CPU; give each a GPU, or ask for the CPU on all");
  }
  Gpu own_gpu;
  together(all, [&] {
    state->gpus = {on_gpu ? current_gpu() : -1};
    state->backend = on_gpu ? make_gpu_backend(all, state->gpus) : make_cpu_backend(all);
    own_gpu = state->backend->gpu();
  });
  const Gpu gpu = map_limits(own_gpu, [&](auto /*limit*/, Index own) { return all.minimum(own); });
  state->machine = {all.size(), on_gpu ? Ranks::gpu_processes : Ranks::cpu_processes, gpu};
  return Context(std::move(state));
}

int Context::size() const { return state_->machine.ranks; }
int Context::first_rank() const { return state_->first_rank(); }
int Context::local_ranks() const { return state_->local_ranks(); }
bool Context::on_gpu() const { return state_->gpus.front() >= 0; }
void Context::synchronize() const { state_->backend->synchronize(); }

int Context::gpu(int local) const {
  state_->check_local(local);
  return state_->gpus[local];
}

std::string Context::describe() const {
  return fmt::format("{} rank{} {} on {}", size(), size() == 1 ? "" : "s",
                     state_->machine.shares_graph() ? "in one process" : "over MPI", state_->backend->name());
}

}  // namespace wefft
