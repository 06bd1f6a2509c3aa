#include "wefft/array.hpp"

#include "planner/base/fail.hpp"
#include "runtime/plan/state.hpp"

namespace wefft {
namespace detail {
namespace {

[[noreturn]] void refuse_workspace(std::size_t bytes, const DeviceError& cause) {
  fail<DeviceError>(
      "the workspace needs {} bytes on each rank: {}. Use more GPUs, set a workspace limit, or share one workspace "
      "between plans",
      bytes, cause.what());
}

}  // namespace

struct Blocks::State {
  std::shared_ptr<ContextState> context;
  std::vector<std::size_t> bytes;
  std::vector<Memory> memory;
};

Blocks::Blocks(const Context& context, const std::vector<std::size_t>& bytes)
    : state_(std::make_unique<State>(State{Access::state(context), bytes, {}})) {
  free_unmapped_memory();
  for (int local = 0; local < context.local_ranks(); ++local) {
    state_->memory.push_back(state_->context->backend->allocate(local, bytes.at(local)));
  }
}

Blocks::Blocks(Blocks&& other) noexcept = default;
Blocks& Blocks::operator=(Blocks&& other) noexcept = default;
Blocks::~Blocks() = default;

int Blocks::count() const { return state_ ? wefft::count(state_->memory) : 0; }

std::size_t Blocks::bytes(int local) const {
  if (!state_) fail<BadRequest>("this array was moved from");
  state_->context->check_local(local);
  return state_->bytes[local];
}

void* Blocks::data(int local) const { return bytes(local) == 0 ? nullptr : state_->memory[local].get(); }

void Blocks::copy(int local, void* to, const void* from, std::size_t host_bytes) const {
  if (host_bytes != bytes(local)) {
    fail<BadRequest>("the host array has {} bytes and the block {}; give size({}) elements", host_bytes, bytes(local),
                     local);
  }
  if (host_bytes > 0) state_->context->backend->copy(local, to, from, host_bytes);
  state_->context->team.watchdog().check();
}

void Blocks::copy_from_host(std::span<const std::byte> host, int local) const {
  copy(local, data(local), host.data(), host.size());
}

void Blocks::copy_to_host(std::span<std::byte> host, int local) const {
  copy(local, host.data(), data(local), host.size());
}

void WorkspaceState::claim() {
  if (!is_deferred) return;
  try {
    memory.front() = context->backend->allocate_for_call(0, bytes);
  } catch (const DeviceError& error) {
    refuse_workspace(bytes, error);
  }
  is_deferred = false;
}

std::shared_ptr<WorkspaceState> allocate_workspace(const std::shared_ptr<ContextState>& context, std::size_t bytes,
                                                   bool is_deferred) {
  auto state = std::make_shared<WorkspaceState>(WorkspaceState{context, bytes, ++context->workspaces});
  state->is_deferred = is_deferred;
  Team& team = context->team;
  const bool has_peers = team.size() > 1 && context->machine.peers.members(team.rank(), team.size()).size() > 1;
  team.together([&] {
    free_unmapped_memory();
    for (int local = 0; local < context->local_ranks(); ++local) {
      try {
        state->shared = has_peers && bytes > 0
                            ? context->backend->allocate_shared(bytes)
                            : SharedMemory{context->backend->allocate(local, is_deferred ? 0 : bytes), {}};
        state->memory.push_back(state->shared.memory);
      } catch (const DeviceError& error) {
        refuse_workspace(bytes, error);
      }
    }
    state->lock = context->backend->make_workspace_lock();
  });
  return state;
}

}  // namespace detail

Workspace::Workspace(std::shared_ptr<detail::WorkspaceState> state) : state_(std::move(state)) {}

Workspace::Workspace(const Context& context, std::size_t bytes) {
  detail::Access::state(context)->begin_collective("makes a workspace");
  state_ = detail::allocate_workspace(detail::Access::state(context), bytes);
}

Workspace::Workspace(const Context& context, const std::vector<void*>& memory, std::size_t bytes)
    : state_(std::make_shared<detail::WorkspaceState>(detail::WorkspaceState{detail::Access::state(context), bytes})) {
  if (count(memory) != context.local_ranks()) {
    fail<BadRequest>("the workspace has {} pointers; give one for each of this process's {} ranks", memory.size(),
                     context.local_ranks());
  }
  for (int local = 0; local < count(memory); ++local) {
    void* pointer = memory[local];
    const Address first = address_of(pointer);
    if ((pointer == nullptr && bytes > 0) || first % kBufferAlignment != 0) {
      fail<BadRequest>("the workspace is at {}; it must not be null, and must be aligned to {} bytes", pointer,
                       kBufferAlignment);
    }
    if (bytes > 0) {
      std::vector<StampedAddress> stamps;
      const MemoryUse use{context.gpu(local), first, first + std::min(bytes, SIZE_MAX - first)};
      if (const std::string obstacle = obstacle_to(use, drivers_memory_map(), stamps); !obstacle.empty())
        fail<BadRequest>("the workspace {}", obstacle);
    }
    state_->memory.emplace_back(Memory(), static_cast<std::byte*>(pointer));  // it is borrowed, so nothing owns it
  }
  state_->lock = state_->context->backend->make_workspace_lock();
}

std::size_t Workspace::bytes() const { return state_->bytes; }

}  // namespace wefft
