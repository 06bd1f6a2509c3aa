#include "runtime/plan/plan_builder.hpp"

#include <algorithm>
#include <map>

#include "codegen/guard_kernels.hpp"
#include "codegen/kernel_cache.hpp"
#include "planner/base/fail.hpp"
#include "planner/verify/verifier.hpp"

namespace wefft {
namespace {

constexpr std::size_t kLibraryAlignment = 256;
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
  return static_cast<std::size_t>(static_cast<double>(workspace_bytes()) * plan_->blueprint.headroom);
}

bool PlanBuilder::reaches_peer_processes() const {
  return std::any_of(plan_->halves.begin(), plan_->halves.end(), [](const detail::PlanState::Half& half) {
    const auto signals = [](const Step& step) { return std::holds_alternative<SignalStep>(step.work); };
    return !half.programs.empty() && std::ranges::any_of(half.programs.front().steps, signals);
  });
}

void PlanBuilder::take_workspace(const std::optional<Workspace>& workspace) {
  if (!workspace) {
    plan_->workspace = detail::allocate_workspace(plan_->context, ample_workspace_bytes());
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
  });
}

std::array<std::vector<CompiledKernel>, 2> PlanBuilder::gather_kernels(const KnownBinaries& known) const {
  std::array<std::vector<CompiledKernel>, 2> kernels;
  std::map<std::string, CompiledKernel> by_text;
  for (int direction = 0; direction < count(directions_of(plan_->blueprint.problem)); ++direction) {
    for (const Step& step : plan_->halves[direction].programs.front().steps) {
      const CompiledKernel& kernel = kernels[direction].emplace_back(CompiledKernel{generate_kernel(step), {}});
      if (!kernel.source.text.empty()) by_text.try_emplace(kernel.source.text, kernel);
    }
    for (const KernelSource& source :
         guard_sources(plan_->blueprint.machine, plan_->halves[direction].programs.front()))
      by_text.try_emplace(source.text, kernels[direction].emplace_back(CompiledKernel{source, {}}));
  }

  const auto is_known = [&](CompiledKernel& kernel) {
    kernel.binaries.clear();
    for (int local = 0; local < context_.local_ranks(); ++local) kernel.binaries.push_back(known(kernel.source, local));
    return std::count(kernel.binaries.begin(), kernel.binaries.end(), nullptr) == 0;
  };
  std::vector<CompiledKernel*> missing;
  for (auto& [text, kernel] : by_text) {
    const auto shared = context_.kernels[text].lock();
    if (shared) kernel = *shared;
    if (!context_.team.all(shared || (known && is_known(kernel)))) missing.push_back(&kernel);
  }
  if (!missing.empty()) compile(missing);
  for (const auto& [text, kernel] : by_text) {
    const auto shared = context_.kernels[text].lock();
    context_.kernels[text] =
        plan_->kernels.emplace_back(shared ? shared : std::make_shared<const CompiledKernel>(kernel));
  }
  std::erase_if(context_.kernels, [](const auto& entry) { return entry.second.expired(); });
  for (std::vector<CompiledKernel>& steps : kernels) {
    for (CompiledKernel& kernel : steps) {
      if (!kernel.source.text.empty()) kernel = by_text.at(kernel.source.text);
    }
  }
  return kernels;
}

void PlanBuilder::compile(const std::vector<CompiledKernel*>& kernels) const {
  std::vector<KernelSource> sources;
  for (CompiledKernel* kernel : kernels) {
    sources.push_back(kernel->source);
    kernel->binaries.clear();
  }

  // The source is the same everywhere, so the first process compiles for all that have its compiler and GPU.
  Team& team = context_.team;
  std::string first_identity;
  std::vector<std::string> first_binaries(sources.size());
  team.together([&] {
    if (team.rank() != 0) return;
    const std::unique_ptr<Compiler> compiler = context_.backend->compiler(0);
    first_identity = compiler->identity();
    first_binaries = KernelCache().binaries(*compiler, sources);
  });
  team.broadcast(first_identity);
  for (std::string& binary : first_binaries) team.broadcast(binary);

  team.together([&] {
    std::map<int, std::vector<std::shared_ptr<const std::string>>> by_gpu;
    for (int local = 0; local < context_.local_ranks(); ++local) {
      auto& binaries = by_gpu[context_.gpus[local]];
      if (binaries.empty()) {
        const std::unique_ptr<Compiler> compiler = context_.backend->compiler(local);
        const bool as_first = compiler->identity() == first_identity;
        for (std::string& binary : as_first ? first_binaries : KernelCache().binaries(*compiler, sources)) {
          binaries.push_back(std::make_shared<const std::string>(std::move(binary)));
        }
      }
      for (int index = 0; index < count(kernels); ++index) kernels[index]->binaries.push_back(binaries[index]);
    }
  });
}

std::vector<Scratch> PlanBuilder::divide_workspace() const {
  detail::WorkspaceState& workspace = *plan_->workspace;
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
  plan_->number = ++context_.plans;
  plan_->workspace_bytes = static_cast<Index>(workspace_bytes());
  take_workspace(workspace);
  const std::array<std::vector<CompiledKernel>, 2> kernels = gather_kernels(known);

  Team& team = context_.team;
  Wiring wiring{divide_workspace(), plan_->workspace->lock.get()};
  wiring.is_workspace_given = workspace.has_value();
  for (int direction = 0; direction < count(directions_of(plan_->blueprint.problem)); ++direction) {
    detail::PlanState::Half& half = plan_->halves[direction];
    const Program& program = half.programs.front();
    wiring.stamp = plan_->stamp(program.direction);
    if (SignalBoard::is_needed(program)) {
      const Groups& groups = plan_->blueprint.schedules[direction].links.peers;
      const std::vector<int> peers = groups.members(team.rank(), team.size());
      half.board.emplace(program, peers, team.share_memory(groups, SignalBoard::bytes_for(program, count(peers))),
                         wiring.stamp);
    }
    wiring.board = half.board ? &*half.board : nullptr;
    if (const std::optional<Transport> link = link_of(program)) context_.require_link(*link);
    wiring.has_staged_messages = !context_.machine.gpu_aware_mpi;
    team.together([&] { half.executable->load(kernels[direction], wiring); });
    team.together([&] { half.executable->connect(); });
  }
  return std::move(plan_);
}

}  // namespace wefft
