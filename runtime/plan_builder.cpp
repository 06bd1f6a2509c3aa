#include "runtime/plan_builder.hpp"

#include <algorithm>
#include <map>

#include "codegen/kernel_cache.hpp"
#include "planner/choices_json.hpp"
#include "planner/fail.hpp"
#include "planner/problem_json.hpp"
#include "planner/verifier.hpp"
#include "runtime/collective.hpp"

namespace wefft {
namespace {

constexpr std::size_t kLibraryAlignment = 256;
// Checking all ranks against each other is quadratic. Past this many, each is checked alone.
constexpr int kMostRanksVerifiedTogether = 32;

void verify_local(const std::vector<Program>& programs) {
  if (count(programs) <= kMostRanksVerifiedTogether) return verify(programs);
  for (const Program& program : programs) verify(program);
}

bool has_exchange(const Program& program) {
  return std::any_of(program.steps.begin(), program.steps.end(),
                     [](const Step& step) { return std::holds_alternative<ExchangeStep>(step.work); });
}

}  // namespace

PlanBuilder::PlanBuilder(const std::shared_ptr<detail::ContextState>& context, const Problem& problem,
                         const PlanOptions& options)
    : plan_(std::make_shared<detail::PlanState>()), context_(*context) {
  plan_->context = context;
  plan_->staging.resize(context_.local_ranks());
  detail::Communicator& all = *context_.communicator;
  together(all, [&] {
    const Choices fixed = with_options(parse_choices(options.choices), options.engine, options.transport);
    plan_->blueprint = make_blueprint(problem, context_.machine, fixed);
  });
  require_same_request(options.workspace.has_value());
  together(all, [&] {
    context_.backend->begin_planning();
    for (Direction direction : {Direction::forward, Direction::backward}) {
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
  library_bytes_ = -all.minimum(-static_cast<Index>(library_bytes_));
}

std::size_t PlanBuilder::workspace_bytes() const {
  return value_bytes_ + (library_bytes_ == 0 ? 0 : kLibraryAlignment + library_bytes_);
}

void PlanBuilder::require_same_request(bool has_workspace) const {
  if (context_.communicator->size() == 1) return;
  const std::array<std::string, 3> own{to_json(plan_->blueprint.problem), to_json(plan_->blueprint.choices),
                                       has_workspace ? "a workspace" : "no workspace"};
  std::array<std::string, 3> first = own;
  for (std::string& part : first) broadcast(*context_.communicator, part);
  together(*context_.communicator, [&] {
    const auto [mine, theirs] = std::mismatch(own.begin(), own.end(), first.begin());
    if (mine == own.end()) return;
    fail<BadRequest>("the ranks disagree: this one has {} and rank 0 has {}; give all the same problem and options",
                     *mine, *theirs);
  });
}

void PlanBuilder::take_workspace(const std::optional<Workspace>& workspace) {
  if (!workspace) {
    plan_->workspace = detail::allocate_workspace(plan_->context, workspace_bytes());
    return;
  }
  plan_->workspace = detail::Access::state(*workspace);
  together(*context_.communicator, [&] {
    if (plan_->workspace->context != plan_->context) {
      fail<BadRequest>("the workspace belongs to another context; make it with the plan's");
    }
    if (workspace->bytes() < workspace_bytes()) {
      fail<BadRequest>("the workspace has {} bytes and the plan needs {} bytes; size it with Plan::workspace_bytes_for",
                       workspace->bytes(), workspace_bytes());
    }
  });
}

std::array<std::vector<CompiledKernel>, 2> PlanBuilder::compile() const {
  std::array<std::vector<CompiledKernel>, 2> kernels;
  std::vector<CompiledKernel*> wanted;
  std::vector<KernelSource> sources;
  for (int direction = 0; direction < 2; ++direction) {
    const std::vector<Step>& steps = plan_->halves[direction].programs.front().steps;
    kernels[direction].resize(steps.size());
    for (int step = 0; step < count(steps); ++step) {
      if (!std::holds_alternative<KernelStep>(steps[step].work)) continue;
      wanted.push_back(&kernels[direction][step]);
      sources.push_back(wanted.back()->source = generate_kernel(steps[step]));
    }
  }
  if (sources.empty()) return kernels;

  // The source is the same everywhere, so the first process compiles for all that have its compiler and GPU.
  detail::Communicator& all = *context_.communicator;
  std::string first_identity;
  std::vector<std::string> first_binaries(sources.size());
  together(all, [&] {
    if (all.rank() != 0) return;
    const std::unique_ptr<Compiler> compiler = context_.backend->compiler(0);
    first_identity = compiler->identity();
    first_binaries = KernelCache().binaries(*compiler, sources);
  });
  broadcast(all, first_identity);
  for (std::string& binary : first_binaries) broadcast(all, binary);

  together(all, [&] {
    std::map<std::string, std::vector<std::shared_ptr<const std::string>>> by_identity;
    for (int local = 0; local < context_.local_ranks(); ++local) {
      const std::unique_ptr<Compiler> compiler = context_.backend->compiler(local);
      auto& binaries = by_identity[compiler->identity()];
      if (binaries.empty()) {
        const bool as_first = compiler->identity() == first_identity;
        for (std::string& binary : as_first ? first_binaries : KernelCache().binaries(*compiler, sources)) {
          binaries.push_back(std::make_shared<const std::string>(std::move(binary)));
        }
      }
      for (int index = 0; index < count(wanted); ++index) wanted[index]->binaries.push_back(binaries[index]);
    }
  });
  return kernels;
}

std::shared_ptr<detail::PlanState> PlanBuilder::finish(const std::optional<Workspace>& workspace) && {
  take_workspace(workspace);
  const std::array<std::vector<CompiledKernel>, 2> kernels = compile();

  std::vector<Scratch> scratch;
  for (const Memory& memory : plan_->workspace->memory) {
    void* library = memory.get() + value_bytes_;
    std::size_t room = workspace_bytes() - value_bytes_;
    scratch.push_back(
        {memory.get(), static_cast<std::byte*>(std::align(kLibraryAlignment, library_bytes_, library, room))});
  }
  detail::Communicator& all = *context_.communicator;
  together(all, [&] {
    for (int direction = 0; direction < 2; ++direction) {
      plan_->halves[direction].executable->load(kernels[direction], scratch, *plan_->workspace->turnstile);
    }
  });
  if (all.size() > 1 && has_exchange(plan_->halves[0].programs.front())) context_.backend->open_links();
  for (detail::PlanState::Half& half : plan_->halves) together(all, [&] { half.executable->connect(); });
  return std::move(plan_);
}

}  // namespace wefft
