#include "runtime/plan/loading.hpp"

#include <algorithm>
#include <map>

#include "codegen/guard_kernels.hpp"
#include "codegen/kernel_cache.hpp"

namespace wefft {
namespace {

void compile_kernels(detail::ContextState& context, const std::vector<CompiledKernel*>& kernels) {
  std::vector<KernelSource> sources;
  for (CompiledKernel* kernel : kernels) {
    sources.push_back(kernel->source);
    kernel->binaries.clear();
  }

  // The source is the same everywhere, so the first process compiles for all that have its compiler and GPU.
  Team& team = context.team;
  std::string first_identity;
  std::vector<std::string> first_binaries(sources.size());
  team.together([&] {
    if (team.rank() != 0) return;
    const std::unique_ptr<Compiler> compiler = context.backend->compiler(0);
    first_identity = compiler->identity();
    first_binaries = KernelCache().binaries(*compiler, sources);
  });
  team.broadcast(first_identity);
  for (std::string& binary : first_binaries) team.broadcast(binary);

  team.together([&] {
    std::map<int, std::vector<std::shared_ptr<const std::string>>> by_gpu;
    for (int local = 0; local < context.local_ranks(); ++local) {
      auto& binaries = by_gpu[context.gpus[local]];
      if (binaries.empty()) {
        const std::unique_ptr<Compiler> compiler = context.backend->compiler(local);
        const bool as_first = compiler->identity() == first_identity;
        for (std::string& binary : as_first ? first_binaries : KernelCache().binaries(*compiler, sources)) {
          binaries.push_back(std::make_shared<const std::string>(std::move(binary)));
        }
      }
      for (int index = 0; index < count(kernels); ++index) kernels[index]->binaries.push_back(binaries[index]);
    }
  });
}

// Returns a kernel for each direction and step. Those of `guard_sources` follow the steps'.
std::map<Direction, std::vector<CompiledKernel>> gather_kernels(detail::PlanState& plan,
                                                                const std::vector<Direction>& directions,
                                                                const KnownBinaries& known) {
  detail::ContextState& context = *plan.context;
  std::map<Direction, std::vector<CompiledKernel>> kernels;
  std::map<std::string, CompiledKernel> by_text;
  for (Direction direction : directions) {
    const Program& program = plan.half(direction).programs.front();
    for (const Step& step : program.steps) {
      const BlockWrapper wrapper = context.wrap_blocks ? context.wrap_blocks(program, step) : BlockWrapper{};
      const CompiledKernel& kernel =
          kernels[direction].emplace_back(CompiledKernel{generate_kernel(step, wrapper), {}});
      if (!kernel.source.text.empty()) by_text.try_emplace(kernel.source.text, kernel);
    }
    for (const KernelSource& source : guard_sources(plan.blueprint.machine, program))
      by_text.try_emplace(source.text, kernels[direction].emplace_back(CompiledKernel{source, {}}));
  }

  const auto is_known = [&](CompiledKernel& kernel) {
    kernel.binaries.clear();
    for (int local = 0; local < context.local_ranks(); ++local) kernel.binaries.push_back(known(kernel.source, local));
    return std::count(kernel.binaries.begin(), kernel.binaries.end(), nullptr) == 0;
  };
  std::vector<CompiledKernel*> missing;
  for (auto& [text, kernel] : by_text) {
    const auto shared = context.kernels[text].lock();
    if (shared) kernel = *shared;
    if (!context.team.all(shared || (known && is_known(kernel)))) missing.push_back(&kernel);
  }
  if (!missing.empty()) compile_kernels(context, missing);
  for (const auto& [text, kernel] : by_text) {
    const auto shared = context.kernels[text].lock();
    context.kernels[text] = plan.kernels.emplace_back(shared ? shared : std::make_shared<const CompiledKernel>(kernel));
  }
  std::erase_if(context.kernels, [](const auto& entry) { return entry.second.expired(); });
  for (auto& [direction, steps] : kernels) {
    for (CompiledKernel& kernel : steps) {
      if (!kernel.source.text.empty()) kernel = by_text.at(kernel.source.text);
    }
  }
  return kernels;
}

}  // namespace

void load_directions(detail::PlanState& plan, const std::vector<Direction>& directions, const KnownBinaries& known) {
  std::map<Direction, std::vector<CompiledKernel>> kernels = gather_kernels(plan, directions, known);
  detail::ContextState& context = *plan.context;
  Team& team = context.team;
  Wiring wiring{plan.scratch, plan.workspace->lock.get()};
  wiring.is_workspace_given = plan.is_workspace_given;
  for (Direction direction : directions) {
    detail::PlanState::Half& half = plan.half(direction);
    const Program& program = half.programs.front();
    wiring.stamp = plan.stamp(direction);
    wiring.awaits_scratch = half.awaits_workspace = !plan.scratch.front().values && program.workspace_bytes > 0;
    if (SignalBoard::is_needed(program)) {
      const Groups& groups = plan.blueprint.schedule(direction).links.peers;
      const std::vector<int> peers = groups.members(team.rank(), team.size());
      half.board.emplace(program, peers, team.share_memory(groups, SignalBoard::bytes_for(program, count(peers))),
                         wiring.stamp);
    }
    wiring.board = half.board ? &*half.board : nullptr;
    if (const std::optional<Transport> link = link_of(program)) context.require_link(*link);
    wiring.has_staged_messages = !context.machine.gpu_aware_mpi;
    team.together([&] { half.executable->load(kernels[direction], wiring); });
    team.together([&] { half.executable->connect(); });
    half.is_loaded = true;
  }
}

void load_if_deferred(detail::PlanState& plan, Direction direction) {
  if (plan.half(direction).is_loaded) return;
  plan.context->backend->begin_planning();
  load_directions(plan, {direction});
}

}  // namespace wefft
