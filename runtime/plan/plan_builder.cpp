#include "runtime/plan/plan_builder.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/verify/verifier.hpp"

namespace wefft {
namespace {

constexpr std::size_t kLibraryAlignment = 256;
// A smaller workspace is not worth an allocation in a call.
constexpr std::size_t kLeastDeferredBytes = std::size_t{1} << 20;
// Checking all ranks against each other is quadratic. Past this many, each is checked alone.
constexpr int kMostRanksVerifiedTogether = 32;

void verify_local(const std::vector<Program>& programs) {
  if (count(programs) <= kMostRanksVerifiedTogether) return verify(programs);
  for (const Program& program : programs) verify(program);
}

}  // namespace

PlanBuilder::PlanBuilder(const std::shared_ptr<detail::ContextState>& context, Blueprint blueprint)
    : plan_(std::make_shared<detail::PlanState>()), context_(*context) {
  plan_->context = context;
  plan_->blueprint = std::move(blueprint);
  plan_->stand_ins.resize(context_.local_ranks());
  Team& team = context_.team;
  team.together([&] {
    context_.backend->begin_planning();
    for (Direction direction : directions_of(plan_->blueprint.problem)) {
      detail::PlanState::Half& half = plan_->half(direction);
      for (int local = 0; local < context_.local_ranks(); ++local) {
        half.programs.push_back(make_program(plan_->blueprint, direction, context_.first_rank() + local));
      }
      verify_local(half.programs);
      half.executable = context_.backend->prepare(half.programs);
      value_bytes_ = std::max<std::size_t>(value_bytes_, half.programs.front().workspace_bytes);
      library_bytes_ = std::max(library_bytes_, half.executable->library_bytes());
    }
  });
  library_bytes_ = team.maximum(static_cast<Index>(library_bytes_));
}

std::size_t PlanBuilder::workspace_bytes() const {
  return value_bytes_ + (library_bytes_ == 0 ? 0 : kLibraryAlignment + library_bytes_);
}

std::size_t PlanBuilder::ample_workspace_bytes() const {
  const auto ample = static_cast<std::size_t>(static_cast<double>(workspace_bytes()) * plan_->blueprint.headroom);
  return std::max(workspace_bytes(), std::min(ample, plan_->blueprint.most_workspace_bytes));
}

bool PlanBuilder::reaches_peer_processes() const {
  return std::any_of(plan_->halves.begin(), plan_->halves.end(), [](const detail::PlanState::Half& half) {
    const auto signals = [](const Step& step) { return std::holds_alternative<SignalStep>(step.work); };
    return !half.programs.empty() && std::ranges::any_of(half.programs.front().steps, signals);
  });
}

// On one rank, the backward transform of a real array is often the only direction that needs any.
bool PlanBuilder::can_defer_workspace() const {
  const Blueprint& blueprint = plan_->blueprint;
  // cuFFT looks at its pointers when a graph is made.
  const bool has_library = contains(blueprint.choices.engines, Engine::cufft);
  return blueprint.machine.ranks == 1 && !has_library && value_bytes_ >= kLeastDeferredBytes &&
         std::ranges::any_of(directions_of(blueprint.problem),
                             [&](Direction direction) { return blueprint.schedule(direction).workspace_bytes == 0; });
}

void PlanBuilder::take_workspace(const std::optional<Workspace>& workspace) {
  if (!workspace) {
    plan_->workspace = detail::allocate_workspace(plan_->context, ample_workspace_bytes(), can_defer_workspace());
    return;
  }
  plan_->workspace = detail::Access::state(*workspace);
  context_.team.together([&] {
    if (plan_->workspace->context != plan_->context) {
      fail<BadRequest>("the workspace belongs to another context; make it with the plan's");
    }
    if (workspace->bytes() < workspace_bytes()) {
      fail<BadRequest>("the workspace has {} bytes and the plan needs {} bytes; size it with Plan::workspace_bytes_for",
                       workspace->bytes(), workspace_bytes());
    }
    if (!can_defer_workspace()) plan_->workspace->claim();
  });
}

std::vector<Scratch> PlanBuilder::divide_workspace() const {
  detail::WorkspaceState& workspace = *plan_->workspace;
  if (workspace.is_deferred) return {Scratch{}};
  std::vector<Scratch> scratch;
  for (const Memory& memory : workspace.memory) {
    void* library = memory.get() + value_bytes_;
    std::size_t room = workspace_bytes() - value_bytes_;
    scratch.push_back({memory, static_cast<std::byte*>(std::align(kLibraryAlignment, library_bytes_, library, room))});
  }
  if (!reaches_peer_processes()) return scratch;
  if (!workspace.peers) {
    workspace.peers =
        std::make_unique<PeerMemory>(context_.team, *context_.backend, context_.machine.peers, workspace.shared);
    workspace.shared = {};
  }
  scratch.front().peers = workspace.peers->workspaces();
  return scratch;
}

std::shared_ptr<detail::PlanState> PlanBuilder::finish(const std::optional<Workspace>& workspace,
                                                       const KnownBinaries& known) && {
  if (!is_within_limit()) {
    fail<OverLimit>("the workspace limit is {} bytes, and with cuFFT's work area this plan needs {}; raise it",
                    blueprint().most_workspace_bytes, workspace_bytes());
  }
  plan_->number = ++context_.plans;
  plan_->workspace_bytes = static_cast<Index>(workspace_bytes());
  take_workspace(workspace);
  plan_->is_workspace_given = workspace.has_value();
  plan_->scratch = divide_workspace();
  if (!context_.machine.compiles_sparingly) load_directions(*plan_, directions_of(plan_->blueprint.problem), known);
  return std::move(plan_);
}

}  // namespace wefft
