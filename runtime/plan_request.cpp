#include "runtime/plan_request.hpp"

#include "codegen/plan_file.hpp"
#include "planner/base/fail.hpp"
#include "planner/lower/phases.hpp"
#include "planner/lower/process_grid.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/validate.hpp"
#include "runtime/plan/call_checks.hpp"
#include "runtime/plan/plan_builder.hpp"
#include "runtime/plan/room.hpp"
#include "runtime/plan/whole_problem.hpp"

namespace wefft {
namespace {

using detail::Access;
using detail::ContextState;

bool is_borrowed(const std::optional<Workspace>& workspace) { return workspace && !Access::state(*workspace)->number; }

void check_borrowed(const ContextState& context, const Blueprint& blueprint,
                    const std::optional<Workspace>& workspace) {
  if (!is_borrowed(workspace)) return;
  check_workspace_for_nccl(blueprint, drivers_memory_map(), context.gpus.front(),
                           Access::state(*workspace)->memory.front().get());
}

Machine machine_for(const ContextState& context, bool on_borrowed_memory) {
  Machine machine = context.machine;
  if (on_borrowed_memory && !machine.shares_graph()) {
    machine.peers = Groups::of_size(1);
    machine.why_no_peers =
        "the workspace is borrowed, and other processes can store only into one that wefft allocated";
  }
  return machine;
}

void require_same_workspace(Team& team, const std::optional<Workspace>& workspace) {
  std::string memory = "has no workspace";
  if (workspace) {
    const std::optional<int>& number = Access::state(*workspace)->number;
    memory = number ? fmt::format("has workspace {}", *number) : "has a borrowed workspace";
  }
  team.require_same(memory, "give all the same problem and options");
}

// Problems that the heuristics would lay out alike have the same key.
std::string layout_key(const ContextState& context, const Problem& problem) {
  return fmt::format("{} in {} on {}", shape_text(problem.shape), shape_text(axis_sequence(problem)),
                     shape_text(choose_grid(problem, context.machine.ranks, context.machine.nodes)));
}

// A problem and its options, which all ranks have been found to share.
class Request {
 public:
  Request(const std::shared_ptr<ContextState>& context, const Problem& own, const PlanOptions& options,
          bool on_borrowed_memory)
      : context_(context), options_(options) {
    context->begin_collective("makes a plan", on_borrowed_memory);
    Team& team = context->team;
    const std::optional<Problem> gathered = whole_problem(team, own);
    const Problem& problem = gathered ? *gathered : own;
    team.together([&] {
      if (options.effort < Effort::estimate || options.effort > Effort::tune) {
        fail<BadRequest>("{} is not a valid effort", static_cast<int>(options.effort));
      }
      fixed_ = with_options(parse_choices(options.choices), options.engine, options.transport, options.workspace_limit);
      validate(problem, context->machine.ranks);
      // Arrays may exist in the layout of an earlier plan, which a plan file can have given another grid.
      if (problem.decomposition.scheme == Scheme::automatic && fixed_.grid.empty()) {
        layout_key_ = layout_key(*context, problem);
        const auto earlier = context->grids.find(*layout_key_);
        if (earlier != context->grids.end() &&
            earlier->second != choose_grid(problem, context->machine.ranks, context->machine.nodes)) {
          fixed_.grid = earlier->second;
        }
      }
      usual_ = make_blueprint(problem, machine_for(*context, on_borrowed_memory), fixed_);
      check_borrowed(*context, usual_, options.workspace);
    });
    if (team.size() == 1) return;
    require_same_problem(team, problem);
    require_same_workspace(team, options.workspace);
    team.require_same(fmt::format("has {} and effort {}", to_json(fixed_), static_cast<int>(options.effort)),
                      "give all the same problem and options");
  }

  bool leaves_transport_open() const { return fixed_.transport == Transport::automatic; }

  TuningReport tune(TuningRequest request) const {
    request.usual = usual_;
    request.fixed = fixed_;
    request.workspace = options_.workspace;
    return wefft::tune(context_, request);
  }

  // This moves the blueprint out, since that can hold long lists.
  PlanBuilder builder() {
    fit_into_room();
    TuningRequest request{.budget = options_.tuning_budget};
    if (options_.effort != Effort::estimate) {
      for (auto& [saved, budget] : saved_plans(*context_, usual_, fixed_)) {
        // A search that had less time than this caller gives is where the next one starts.
        if (options_.effort == Effort::tune && budget < request.budget.count()) {
          if (request.start.grid.empty()) request.start = saved.choices;
          continue;
        }
        PlanBuilder builder(context_, std::move(saved));
        const bool fits = builder.is_within_limit() &&
                          (!options_.workspace || builder.workspace_bytes() <= options_.workspace->bytes());
        if (context_->team.all(fits)) return builder;
      }
    }
    return within_limit(options_.effort == Effort::tune ? plan_from(tune(request), usual_, request.budget)
                                                        : std::move(usual_));
  }

  std::shared_ptr<detail::PlanState> finish() {
    std::vector<int> grid = usual_.choices.grid;
    std::shared_ptr<detail::PlanState> plan = builder().finish(options_.workspace);
    if (layout_key_) context_->grids.try_emplace(*layout_key_, std::move(grid));
    return plan;
  }

 private:
  // A plan that would not fit takes a leaner form, if it has one that does.
  void fit_into_room() {
    const std::optional<Index> room = scarce_room(*context_, usual_, options_.workspace);
    if (!room) return;
    Choices lean = fixed_;
    lean.workspace_limit = room;
    const std::size_t limit = usual_.most_workspace_bytes;
    const Index wanted = usual_.workspace_bytes();
    try {
      usual_ = make_blueprint(usual_.problem, usual_.machine, lean);
    } catch (const OverLimit&) {
      return;
    }
    // The room is only an estimate, so it is no limit. Tunings keep to the form that it gave.
    for (auto form : {&Choices::ring, &Choices::chunks, &Choices::slices}) fixed_.*form = usual_.choices.*form;
    fixed_.reversal = usual_.choices.reversal;
    usual_.most_workspace_bytes = limit;
    usual_.notes.push_back(fmt::format("{} has room for {} of the {} that the fastest plan needs",
                                       options_.workspace ? "the workspace" : "the fullest GPU", readable_bytes(*room),
                                       readable_bytes(wanted)));
    context_->team.log_once(
        fmt::format("the plan of {} takes a leaner form, since {}", summary(usual_.problem), usual_.notes.back()));
  }

  // Only cuFFT knows its share of the workspace, and only once it has a plan.
  PlanBuilder within_limit(Blueprint blueprint) const {
    std::optional<PlanBuilder> builder(std::in_place, context_, std::move(blueprint));
    for (PlannerOptions beside_library; !builder->is_within_limit();) {
      beside_library.library_bytes =
          std::max(beside_library.library_bytes, static_cast<Index>(builder->library_share()));
      const Blueprint& too_large = builder->blueprint();
      builder.emplace(context_, make_blueprint(too_large.problem, too_large.machine, fixed_, beside_library));
    }
    return std::move(*builder);
  }

  std::shared_ptr<ContextState> context_;
  const PlanOptions& options_;
  Choices fixed_;
  /// There is a key only if the planner chooses the grid.
  std::optional<std::string> layout_key_;
  /// The problem as the heuristics plan it.
  Blueprint usual_;
};

}  // namespace

Plan::Plan(const Context& context, const Problem& problem, const PlanOptions& options)
    : state_(Request(Access::state(context), problem, options, is_borrowed(options.workspace)).finish()) {}

Plan Plan::load(const Context& context, const std::filesystem::path& file, const std::optional<Workspace>& workspace) {
  return Plan(load_plan(
      Access::state(context), [&] { return read_plan_bytes(file); }, plan_file_name(file), workspace));
}

Plan Plan::load(const Context& context, std::span<const std::byte> bytes, const std::optional<Workspace>& workspace) {
  const auto as_text = [&] { return std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()); };
  return Plan(load_plan(Access::state(context), as_text, "the embedded plan", workspace));
}

std::size_t Plan::workspace_bytes_for(const Context& context, const Problem& problem, const PlanOptions& options) {
  Request request(Access::state(context), problem, options, is_borrowed(options.workspace));
  const PlanBuilder as_asked = request.builder();
  if (options.workspace || !request.leaves_transport_open() || !as_asked.reaches_peer_processes())
    return as_asked.ample_workspace_bytes();
  PlanOptions untuned = options;
  untuned.effort = std::min(options.effort, Effort::saved);
  return std::max(as_asked.ample_workspace_bytes(),
                  Request(Access::state(context), problem, untuned, true).builder().ample_workspace_bytes());
}

TuningReport tune_plan(const std::shared_ptr<ContextState>& context, const Problem& problem, const PlanOptions& options,
                       TuningRequest request) {
  return Request(context, problem, options, is_borrowed(options.workspace)).tune(std::move(request));
}

std::shared_ptr<detail::PlanState> load_plan(const std::shared_ptr<ContextState>& context,
                                             const std::function<std::string()>& bytes, const std::string& name,
                                             const std::optional<Workspace>& workspace) {
  context->begin_collective("loads a plan", is_borrowed(workspace));
  Team& team = context->team;
  const std::string contents = team.text_from(0, bytes);
  require_same_workspace(team, workspace);

  const bool on_gpu = context->gpus.front() >= 0;
  PlanFile file;
  Blueprint blueprint;
  team.together([&] {
    file = parse_plan_file(contents, name);
    const Machine machine = machine_for(*context, is_borrowed(workspace));
    blueprint = file.plan(file.target_for(machine, on_gpu, name), machine);
    check_borrowed(*context, blueprint, workspace);
  });
  std::map<int, int> arch_of_gpu;
  const KnownBinaries cubins = [&](const KernelSource& source, int local) {
    return file.cubin_for(source, arch_of_gpu.at(context->gpus[local]));
  };
  team.together([&] {
    if (!on_gpu) return;
    for (int local = 0; local < context->local_ranks(); ++local) {
      const int gpu = context->gpus[local];
      if (arch_of_gpu.contains(gpu)) continue;
      arch_of_gpu[gpu] = describe_gpu(gpu).arch;
      file.require_kernels(blueprint, arch_of_gpu[gpu], name, [&] { context->backend->compiler(local); });
    }
  });
  std::shared_ptr<detail::PlanState> plan =
      PlanBuilder(context, std::move(blueprint)).finish(workspace, on_gpu ? cubins : nullptr);
  if (file.problem.decomposition.scheme == Scheme::automatic && file.fixed.grid.empty()) {
    context->grids.try_emplace(layout_key(*context, file.problem), plan->blueprint.choices.grid);
  }
  return plan;
}

}  // namespace wefft
