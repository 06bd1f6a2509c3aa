#include "wefft/host_plan.hpp"

#include "planner/base/fail.hpp"
#include "planner/problem/names.hpp"
#include "runtime/plan/call_checks.hpp"
#include "runtime/plan/ports.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/streaming/host_state.hpp"

namespace wefft {
namespace {

using detail::Access;
using detail::HostOperand;
using detail::HostPlanState;

template <class Void>
void check_operand(const Blueprint& layouts, Direction reader, const HostOperand<Void>& operand, Index needed) {
  check_element(layouts, reader, operand.tag, layouts.problem.in_place);
  if (!operand.bytes || *operand.bytes >= static_cast<std::size_t>(needed)) return;
  fail<BadRequest>("the {} has {} bytes, and the plan needs {}; size it with the plan's layout", side_name(reader),
                   *operand.bytes, needed);
}

void call(HostPlanState& plan, Direction direction, const HostOperand<const void>& source,
          const HostOperand<void>& target, const std::vector<Binding>* bindings = nullptr) {
  const Blueprint& layouts = plan.blueprint().layouts;
  require_pipeline(layouts.problem, bindings != nullptr);
  const std::vector<Program>& programs = plan.programs(direction);
  check_operand(layouts, direction, source, programs.front().source_bytes);
  check_operand(layouts, opposite(direction), target, programs.front().target_bytes);
  std::vector<Arguments> arguments{{source.data, target.data}};
  check_pointers(programs.front(), layouts.problem.in_place, arguments.front());
  PortValues ports(layouts.schedule(direction), programs);
  if (bindings != nullptr) ports.bind(*bindings, arguments);
  ports.complete(0, arguments.front());
  plan.execute(direction, arguments.front());
}

const StreamingSchedule& schedule_of(const HostPlanState& plan, Direction direction) {
  name_of(direction);
  require_direction(plan.blueprint().layouts.problem, direction);
  return plan.blueprint().schedule(direction);
}

}  // namespace

HostPlan::HostPlan(const Context& context, const Problem& problem, const HostOptions& options)
    : state_(std::make_unique<HostPlanState>(context, problem, options)) {}

HostPlan::HostPlan(HostPlan&& other) noexcept = default;
HostPlan& HostPlan::operator=(HostPlan&& other) noexcept = default;
HostPlan::~HostPlan() = default;

HostPlanState& HostPlan::state() const {
  if (!state_) fail<BadRequest>("this plan was moved from");
  return *state_;
}

void HostPlan::forward(const HostOperand<const void>& input, const HostOperand<void>& output) {
  call(state(), Direction::forward, input, output);
}

void HostPlan::backward(const HostOperand<const void>& output, const HostOperand<void>& input) {
  call(state(), Direction::backward, output, input);
}

void HostPlan::run(const HostOperand<const void>& input, const HostOperand<void>& output,
                   const std::vector<Binding>& bindings) {
  call(state(), Direction::forward, input, output, &bindings);
}

Layout HostPlan::input_layout() const { return Access::layout(state().blueprint().layouts, Direction::forward, 0); }

Layout HostPlan::output_layout() const { return Access::layout(state().blueprint().layouts, Direction::backward, 0); }

std::vector<Port> HostPlan::ports() const { return ports_of(state().blueprint().layouts.schedules.front()); }

Layout HostPlan::layout(std::string_view port) const {
  const Blueprint& layouts = state().blueprint().layouts;
  return Access::layout(layouts, array_port(layouts.schedules.front(), port), 0);
}

std::size_t HostPlan::scratch_bytes(Direction direction) const { return schedule_of(state(), direction).scratch_bytes; }

void HostPlan::use_scratch(std::span<std::byte> memory) { state().use_scratch(memory); }

int HostPlan::ranks() const { return state().ranks(); }

std::size_t HostPlan::device_bytes() const { return state().blueprint().device_bytes(); }

int HostPlan::rounds(Direction direction) const { return count(schedule_of(state(), direction).rounds); }

const Problem& HostPlan::problem() const { return state().blueprint().layouts.problem; }

std::string HostPlan::describe(Direction direction) const {
  schedule_of(state(), direction);
  return wefft::describe(state().blueprint(), direction);
}

}  // namespace wefft
