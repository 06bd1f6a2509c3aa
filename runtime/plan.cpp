#include "wefft/plan.hpp"

#include "planner/base/fail.hpp"
#include "planner/planner.hpp"
#include "planner/print/program_printer.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/halo_problem.hpp"
#include "planner/problem/names.hpp"
#include "runtime/plan/call_checks.hpp"
#include "runtime/plan/loading.hpp"
#include "runtime/plan/ports.hpp"
#include "runtime/plan/state.hpp"
#include "wefft/language_support.hpp"

namespace wefft {
namespace {

using detail::Access;
using detail::ElementTag;

template <class Void>
void check_operand(const detail::PlanState& plan, Direction reader, const detail::Operand<Void>& operand) {
  const std::vector<Program>& programs = plan.halves.front().programs;
  if (operand.blocks.size() != programs.size()) {
    fail<BadRequest>(
        "the {} has {} block(s), and this process has {} rank(s); pass an Array from this plan, or call execute",
        side_name(reader), operand.blocks.size(), programs.size());
  }
  check_element(plan.blueprint, reader, operand.tag, plan.blueprint.problem.in_place);
  for (int local = 0; local < count(operand.bytes); ++local) {
    const Index needed = plan.bytes_read_by(reader, local);
    if (operand.bytes[local] < static_cast<std::size_t>(needed)) {
      fail<BadRequest>("the {} has {} bytes on rank {}, and the plan needs {}; make it with this plan",
                       side_name(reader), operand.bytes[local], programs[local].rank, needed);
    }
  }
}

void check_memory(detail::PlanState& plan, Direction direction, std::span<const Arguments> arguments) {
  detail::PlanState::Half& half = plan.half(direction);
  if (!half.checks) {
    const WorkArea work_area{"workspace", plan.workspace->is_deferred ? 0 : plan.workspace_bytes,
                             !plan.workspace->number};
    half.checks.emplace(plan.blueprint, direction, half.programs, plan.context->gpus, work_area, drivers_memory_map());
  }
  half.checks->check(arguments, plan.workspace->memory);
}

// A halo's kernels take the array as it is, since the caller works in it meanwhile.
void check_alignment(const Program& halo, const void* array) {
  const Index alignment = halo.halo->alignment;
  if (halo.source_bytes == 0 || address_of(array) % alignment == 0) return;
  fail<BadRequest>("the array of rank {} is at {}; it must be aligned to {} bytes", halo.rank, array, alignment);
}

bool is_started(const detail::PlanState& plan) {
  return plan.workspace->started && plan.workspace->started->plan == plan.number;
}

void check_turn(const detail::PlanState& plan, Direction direction, Part part) {
  require_direction(plan.blueprint.problem, direction);
  if (part != Part::whole && !is_halo(plan.blueprint.problem)) {
    fail<BadRequest>(
        "only a halo has a start and a finish; call forward or backward, on a stream of its own to overlap it");
  }
  if (part == Part::finish) {
    if (!is_started(plan)) fail<BadRequest>("the halo has not been started; call start before each finish");
  } else if (is_started(plan)) {
    fail<BadRequest>("the halo has been started; call finish first, or make a plan for each halo that is under way");
  } else if (plan.workspace->started && plan.workspace->started->owner.expired()) {
    // In one process, the workspace's lock holds this call behind what was started.
    if (plan.context->team.size() == 1) return;
    fail<BadRequest>(
        "plan {}, a halo, was started on this workspace and destroyed unfinished, so other ranks may still store into "
        "it; make a new workspace and plans",
        plan.workspace->started->plan);
  } else if (plan.workspace->started) {
    fail<BadRequest>(
        "the workspace is held by plan {}, a halo that was started and not finished; finish it, or give "
        "this plan another workspace",
        plan.workspace->started->plan);
  }
}

// `given` returns the arguments, or throws.
void launch(const std::shared_ptr<detail::PlanState>& plan, Direction direction,
            const std::function<std::vector<Arguments>()>& given, Part part = Part::whole,
            const std::vector<Binding>* bindings = nullptr) {
  if (!plan) fail<BadRequest>("this plan was moved from");
  name_of(direction);
  detail::ContextState& context = *plan->context;
  detail::PlanState::Half& half = plan->half(direction);
  context.begin_call([&] {
    return fmt::format("{} ({})", describe_call(plan->stamp(direction), part), summary(plan->blueprint.problem));
  });
  std::vector<Arguments> arguments;
  PortValues ports(plan->blueprint.schedule(direction), half.programs);
  Call call{.arguments = {}, .owner = plan, .part = part};
  Staging staging;
  const auto prepare = [&] {
    check_turn(*plan, direction, part);
    arguments = given();
    if (arguments.empty()) throw BadRequest("the call has no arrays that the plan can take");
    if (arguments.size() != half.programs.size()) {
      fail<BadRequest>("the call has arguments for {} rank(s); give them for each of this process's {}",
                       arguments.size(), half.programs.size());
    }
    if (bindings != nullptr) {
      refuse_vectors(*bindings);
      ports.bind(*bindings, arguments);
    }
    for (int local = 0; local < count(arguments); ++local) {
      check_pointers(half.programs[local], plan->blueprint.problem.in_place, arguments[local]);
      ports.complete(local, arguments[local]);
      if (half.programs[local].halo) check_alignment(half.programs[local], arguments[local].source);
    }
    check_memory(*plan, direction, arguments);
    staging = plan->stage_unaligned(direction, arguments);
    call.arguments = arguments;
    call.has_stand_ins = !staging.in.empty() || !staging.out.empty();
  };
  if (context.checks_calls) context.team.together(prepare);
  try {
    if (!context.checks_calls) prepare();
    load_if_deferred(*plan, direction);
    plan->workspace->started.reset();
    context.backend->copy_in(staging);
    plan->run(direction, call);
    context.backend->copy_out(staging);
    if (part == Part::start) plan->workspace->started = {plan->number, plan, direction, std::move(arguments)};
  } catch (const Unsupported&) {
    throw;  // it concerns the plan, and so all ranks throw it
  } catch (const Error& error) {
    // The others have gone ahead, and would take this rank's next call for the one that it has dropped.
    if (context.team.size() > 1)
      context.team.watchdog().fail_because(fmt::format("could not make its call: {}", error.what()));
    throw;
  }
}

// Only a pipeline has `bindings`.
void launch_on_operands(const std::shared_ptr<detail::PlanState>& plan, Direction direction,
                        const detail::Operand<const void>& source, const detail::Operand<void>& target, Stream stream,
                        const std::vector<Binding>* bindings = nullptr) {
  if (plan) require_pipeline(plan->blueprint.problem, bindings != nullptr);
  const auto given = [&] { return plan->arguments_for(direction, source, target, stream); };
  launch(plan, direction, std::cref(given), Part::whole, bindings);
}

}  // namespace

std::vector<Arguments> detail::PlanState::arguments_for(Direction direction, const Operand<const void>& source,
                                                        const Operand<void>& target, Stream stream) const {
  // One `nullptr` serves all ranks, on a side where a pipeline has no fields.
  const auto is_given = [&](const auto& operand, Direction reader) {
    if (operand.tag == ElementTag::unchecked && count(operand.blocks) == 1 && operand.blocks.front() == nullptr)
      return false;
    check_operand(*this, reader, operand);
    return true;
  };
  const bool has_source = is_given(source, direction);
  const bool has_target = is_given(target, opposite(direction));
  std::vector<Arguments> arguments(context->local_ranks());
  for (int local = 0; local < count(arguments); ++local)
    arguments[local] = {has_source ? source.blocks[local] : nullptr, has_target ? target.blocks[local] : nullptr,
                        stream};
  return arguments;
}

void detail::PlanState::run(Direction direction, const Call& call) {
  Half& own = half(direction);
  if (own.awaits_workspace) {
    workspace->claim();
    own.executable->use_scratch({{workspace->memory.front()}});
    own.awaits_workspace = false;
  }
  own.executable->run(call);
}

Plan::Plan(std::shared_ptr<detail::PlanState> state) : state_(std::move(state)) {}
Plan::Plan(Plan&& other) noexcept = default;
Plan& Plan::operator=(Plan&& other) noexcept = default;
Plan::~Plan() = default;

detail::PlanState& Plan::state() const {
  if (!state_) fail<BadRequest>("this plan was moved from");
  return *state_;
}

void Plan::forward(const detail::Operand<const void>& input, const detail::Operand<void>& output, Stream stream) {
  launch_on_operands(state_, Direction::forward, input, output, stream);
}

void Plan::backward(const detail::Operand<const void>& output, const detail::Operand<void>& input, Stream stream) {
  launch_on_operands(state_, Direction::backward, output, input, stream);
}

void Plan::run(const detail::Operand<const void>& input, const detail::Operand<void>& output,
               const std::vector<Binding>& bindings, Stream stream) {
  launch_on_operands(state_, Direction::forward, input, output, stream, &bindings);
}

void Plan::execute(Direction direction, std::span<const Arguments> arguments) {
  launch(state_, direction, [&] { return std::vector(arguments.begin(), arguments.end()); });
}

void Plan::start(Direction direction, const detail::Operand<void>& array, Stream stream) {
  const auto given = [&] {
    check_operand(*state_, Direction::forward, array);
    std::vector<Arguments> arguments;
    for (void* block : array.blocks) arguments.push_back({block, block, stream});
    return arguments;
  };
  launch(state_, direction, given, Part::start);
}

void Plan::start(Direction direction, std::span<const Arguments> arguments) {
  const auto given = [&] { return std::vector(arguments.begin(), arguments.end()); };
  launch(state_, direction, given, Part::start);
}

void Plan::finish(Stream stream) { finish(std::vector(state().context->local_ranks(), stream)); }

void Plan::finish(std::span<const Stream> streams) {
  const detail::PlanState& plan = state();
  const auto given = [&] {
    std::vector<Arguments> arguments = plan.workspace->started->arguments;
    if (streams.size() != arguments.size()) {
      fail<BadRequest>("the finish has {} stream(s); give one for each of this process's {} rank(s)", streams.size(),
                       arguments.size());
    }
    for (int local = 0; local < count(arguments); ++local) arguments[local].stream = streams[local];
    return arguments;
  };
  launch(state_, is_started(plan) ? plan.workspace->started->direction : Direction::forward, given, Part::finish);
}

Layout Plan::input_layout(std::optional<int> rank) const {
  return Access::layout(state().blueprint, Direction::forward, rank.value_or(state().context->first_rank()));
}

Layout Plan::output_layout(std::optional<int> rank) const {
  return Access::layout(state().blueprint, Direction::backward, rank.value_or(state().context->first_rank()));
}

detail::Blocks Plan::allocate(Direction direction, ElementTag tag) const {
  check_element(state().blueprint, direction, tag, false);
  std::vector<std::size_t> bytes;
  for (int local = 0; local < state_->context->local_ranks(); ++local)
    bytes.push_back(state_->bytes_read_by(direction, local));
  return {Access::context(state_->context), bytes};
}

std::vector<Port> Plan::ports() const { return ports_of(state().blueprint.schedules.front()); }

Layout Plan::layout(std::string_view port, std::optional<int> rank) const {
  return Access::layout(state().blueprint, array_port(state().blueprint.schedules.front(), port),
                        rank.value_or(state().context->first_rank()));
}

detail::Blocks Plan::allocate(std::string_view port, ElementTag tag) const {
  const DistributedArray& array = array_port(state().blueprint.schedules.front(), port, tag).array;
  std::vector<std::size_t> bytes;
  for (const Program& program : state().half(Direction::forward).programs) bytes.push_back(array.bytes(program.rank));
  return {Access::context(state_->context), bytes};
}

const Problem& Plan::problem() const { return state().blueprint.problem; }

Workspace Plan::workspace() const { return Access::workspace(state().workspace); }

std::string Plan::choices() const { return to_json(state().blueprint.choices); }

std::string Plan::describe(Direction direction) const {
  name_of(direction);
  require_direction(state().blueprint.problem, direction);
  return to_pseudocode(state().blueprint, state().half(direction).programs.front());
}

void detail::share_refusal(const Context& context, const std::string& call, const std::string& reason) {
  ContextState& state = *Access::state(context);
  state.begin_collective(call);
  state.team.together([&] {
    if (!reason.empty()) throw BadRequest(reason);
  });
}

void detail::compile_sparingly(const Context& context) {
  ContextState& state = *Access::state(context);
  if (state.team.size() > 1) fail<BadRequest>("a context of several processes must load its plans when it makes them");
  state.machine.compiles_sparingly = true;
}

void detail::refuse_call(Plan& plan, Direction direction, bool is_start, const std::string& reason) {
  const auto given = [&]() -> std::vector<Arguments> { throw BadRequest(reason); };
  launch(Access::state(plan), direction, given, is_start ? Part::start : Part::whole);
}

}  // namespace wefft
