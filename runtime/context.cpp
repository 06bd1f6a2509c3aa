#include "wefft/context.hpp"

#include <atomic>
#include <utility>

#include "planner/base/fail.hpp"
#include "planner/problem/links.hpp"
#include "planner/problem/validate.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/team/tcp_communicator.hpp"
#include "runtime/transport/topology.hpp"

namespace wefft {
namespace {

using detail::ContextState;

constexpr std::string_view kSameCalls = "all must make the same calls in the same order";

std::shared_ptr<ContextState> make_local(const std::vector<int>& gpus, bool on_gpu, const ContextOptions& options) {
  if (options.nccl != nullptr) fail<BadRequest>("a local context does not use NCCL; leave ContextOptions::nccl null");
  auto state = std::make_shared<ContextState>(nullptr, options);
  state->backend = on_gpu ? make_gpu_backend(state->team, gpus, nullptr) : make_cpu_backend(state->team);
  state->machine = find_local_machine(state->team, *state->backend, gpus, parse_machine(options.machine));
  state->gpus = gpus;
  return state;
}

}  // namespace

ContextState::~ContextState() {
  close(false);
  free_unmapped_memory();
}

void ContextState::close(bool is_interruptible) {
  if (std::exchange(is_closed_, true)) return;
  Watchdog& watchdog = team.watchdog();
  try {
    watchdog.leave([&] {
      backend->synchronize([&] {
        watchdog.check();
        if (is_interruptible) watchdog.check_interrupt();
      });
    });
  } catch (const Error&) {
    // The others learn of it as a failure, or when this process ends.
  }
}

void ContextState::require_link(Transport link) {
  probe_links(team, *backend, link, untried_links, machine);
  links_of(machine, link);
  if (link == Transport::nccl) backend->open_nccl();
}

void ContextState::check_local(int local) const {
  if (local < 0 || local >= local_ranks()) {
    fail<BadRequest>("this process has no rank number {}; its ranks count from 0 to {}", local, local_ranks() - 1);
  }
}

void ContextState::require_open() {
  team.watchdog().check();
  if (is_closed_) fail<BadRequest>("the context has been closed, or MPI has ended; make a new context");
}

void ContextState::begin_call(const std::function<std::string()>& call) {
  require_open();
  if (checks_calls) team.require_same(call(), kSameCalls);
}

void ContextState::begin_collective(const std::string& call, bool on_borrowed_memory) {
  require_open();
  team.require_same(call, kSameCalls);
  // Such a plan sends messages even between peers.
  if (untried_links.nccl_works && team.all(on_borrowed_memory))
    probe_links(team, *backend, Transport::automatic, untried_links, machine);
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

Context Context::processes(int rank, int size, const AllGather& all_gather, Device device,
                           const ContextOptions& options) {
  validate_rank_count(size);
  return join(make_tcp_communicator(rank, size, all_gather), device, options);
}

Context Context::join(std::unique_ptr<detail::Communicator> communicator, Device device,
                      const ContextOptions& options) {
  validate_rank_count(communicator->size());
  auto state = std::make_shared<ContextState>(std::move(communicator), options);
  Team& team = state->team;

  const bool on_gpu = device == Device::gpu || (device == Device::automatic && gpu_count() > 0);
  if (const bool all_on_gpu = team.all(on_gpu); team.any(on_gpu) != all_on_gpu) {
    fail<Unsupported>("some ranks would run on a GPU and some on the CPU; give each a GPU, or ask for the CPU on all");
  }
  static std::atomic<int> contexts_joined = 0;
  state->number = static_cast<int>(team.minimum(contexts_joined++));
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
  const Topology topology = find_topology(team, *state->backend, on_gpu, options.nccl != nullptr, file);
  state->machine = topology.machine;
  if (team.size() > 1) state->untried_links = topology.untried_links;
  if (state->machine.peers.first_outsider(team.size()) < team.size())
    probe_links(team, *state->backend, Transport::automatic, state->untried_links, state->machine);
  overridden(state->machine, file);  // throws if the file insists on a link that has failed
  team.communicator().before_end([context = state.get()] { context->close(false); });
  return Context(std::move(state));
}

int Context::size() const { return state_->machine.ranks; }
int Context::first_rank() const { return state_->first_rank(); }
int Context::local_ranks() const { return state_->local_ranks(); }
bool Context::on_gpu() const { return state_->gpus.front() >= 0; }
std::string Context::machine() const { return to_json(state_->machine); }
void Context::check() const { state_->team.watchdog().check(); }

void Context::synchronize() const {
  state_->backend->synchronize([&] { state_->team.watchdog().check_interrupt(); });
  check();
}

void Context::close() const { state_->close(true); }

int Context::gpu(int local) const {
  state_->check_local(local);
  return state_->gpus[local];
}

std::string Context::describe() const {
  return fmt::format(
      "{} rank{} {} on {}", size(), size() == 1 ? "" : "s",
      state_->machine.shares_graph() ? "in one process" : fmt::format("over {}", state_->team.communicator().name()),
      state_->backend->name());
}

}  // namespace wefft
