// Running plans, and binding their ports.
#include <functional>

#include "runtime/c/handles.hpp"
#include "runtime/c/keys.hpp"
#include "runtime/plan/ports.hpp"
#include "runtime/plan/read_only.hpp"
#include "runtime/plan/state.hpp"

using namespace wefft;
using namespace wefft::c;
using detail::Access;
using detail::Operand;

namespace {

using Streams = std::span<const Stream>;

wefft_plan& with_one_rank(wefft_plan* plan) {
  if (required(plan, "plan").local_ranks == 1) return *plan;
  fail<BadRequest>("a pointer serves one rank, and this process has {}; use wefft_array_create or wefft_array_borrow",
                   plan->local_ranks);
}

const Operand<void>& operand_of(const wefft_plan& plan, const wefft_array* array, std::string_view what) {
  const Operand<void>& operand = required(array, what).operand;
  if (count(operand.blocks) != plan.local_ranks) {
    fail<BadRequest>("the {} has {} block(s), and the plan takes {}", what, operand.blocks.size(), plan.local_ranks);
  }
  if (array->owned && std::holds_alternative<HostPlan>(plan.held)) {
    fail<BadRequest>("the {} belongs to a plan on ranks; give a host plan the host's memory", what);
  }
  return operand;
}

// Returns one stream if all ranks use the same, and otherwise one for each rank.
Streams streams_of(const wefft_plan& plan, int number, const Stream* given) {
  static constexpr Stream kDefault = nullptr;
  const Streams streams = list_of(number, given, "streams");
  if (number == 0) return {&kDefault, 1};
  if (number != 1 && number != plan.local_ranks) {
    fail<BadRequest>("there are {} streams; give none, one, or one for each of this process's {} rank(s)", number,
                     plan.local_ranks);
  }
  return std::ranges::adjacent_find(streams, std::not_equal_to()) == streams.end() ? streams.first(1) : streams;
}

// `Plan::execute` takes a stream for each rank but only bare pointers, so types and sizes are checked here.
std::vector<Arguments> general_arguments(const Plan& plan, Direction direction, const Operand<const void>& source,
                                         const Operand<void>& target, Streams streams) {
  std::vector<Arguments> arguments = Access::state(plan)->arguments_for(direction, source, target, nullptr);
  for (int local = 0; local < count(streams); ++local) arguments[local].stream = streams[local];
  return arguments;
}

// Makes the call that suits a `Plan` or a `HostPlan`. Only the first takes a stream.
template <class AnyPlan, class Source, class Target, class... OptionalStream>
void call(AnyPlan& plan, const std::vector<Binding>& bindings, Direction direction, const Source& source,
          const Target& target, OptionalStream... stream) {
  if (!plan.problem().pipeline.empty()) return plan.run(source, target, bindings, stream...);
  direction == Direction::forward ? plan.forward(source, target, stream...) : plan.backward(source, target, stream...);
}

template <class Void>
detail::HostOperand<Void> on_host(const Operand<Void>& operand) {
  detail::HostOperand<Void> host(operand.blocks.front());
  host.tag = operand.tag;
  if (!operand.bytes.empty()) host.bytes = operand.bytes.front();
  return host;
}

void execute(wefft_plan& plan, wefft_direction sign, const Operand<const void>& source, const Operand<void>& target,
             Streams streams) {
  const Direction direction = direction_of(sign);
  if (direction == Direction::backward && plan.either([](const auto& p) { return !p.problem().pipeline.empty(); })) {
    fail<BadRequest>("a pipeline runs only forward; give WEFFT_FORWARD, whatever its first stage is");
  }
  if (auto* ranks = std::get_if<Plan>(&plan.held)) {
    if (streams.size() == 1) return call(*ranks, plan.bindings, direction, source, target, streams.front());
    detail::PlanState& state = *Access::state(*ranks);
    std::vector<Arguments> arguments = general_arguments(*ranks, direction, source, target, streams);
    PortValues ports(state.blueprint.schedule(Direction::forward), state.half(Direction::forward).programs);
    ports.bind(plan.bindings, arguments);
    ranks->execute(direction, arguments);
  } else if (auto* host = std::get_if<HostPlan>(&plan.held)) {
    if (streams.front() != nullptr)
      fail<BadRequest>("a host plan takes no stream, and returns when its result is complete; give null");
    call(*host, plan.bindings, direction, on_host(source), on_host(target));
  } else {
    auto& poisson = std::get<Poisson>(plan.held);
    if (streams.size() == 1) return poisson.solve(source, target, streams.front());
    poisson.execute(general_arguments(poisson.plan(), direction, source, target, streams));
  }
}

Plan& halo_of(wefft_plan& plan) {
  auto* ranks = std::get_if<Plan>(&plan.held);
  if (ranks == nullptr) fail<BadRequest>("only a halo has a start and a finish; call wefft_plan_execute");
  return *ranks;
}

// `Binding` has no constructor for a list of blocks, so they are put in afterwards.
Binding binding_of(const char* port, const Operand<void>& array) {
  Binding binding(port, nullptr);
  const_cast<detail::BoundArray&>(std::get<detail::BoundArray>(Access::value(binding))).operand = read_only(array);
  return binding;
}

// `make` is called once the plan and the port are known to exist.
template <class Make>
wefft_status bind_port(const char* function, wefft_plan* plan, const char* port, const Make& make,
                       const wefft_array* array = nullptr) {
  return guarded(function, [&] {
    const std::vector<Port> ports = required(plan, "plan").either([](const auto& own) { return own.ports(); });
    if (ports.empty() || std::holds_alternative<Poisson>(plan->held)) fail<BadRequest>("the plan has no ports to bind");
    named(ports, text_of(port, "port's name"), "port");
    Binding binding = make();
    std::erase_if(plan->bindings, [&](const Binding& earlier) { return earlier.name() == port; });
    plan->bindings.push_back(std::move(binding));
    plan->bound_arrays[port] = array != nullptr ? array->owned : nullptr;
  });
}

}  // namespace

wefft_status wefft_plan_execute(wefft_plan* plan, wefft_direction direction, const void* source, void* target,
                                wefft_stream stream) {
  return guarded(__func__, [&] { execute(with_one_rank(plan), direction, source, target, {&stream, 1}); });
}

wefft_status wefft_plan_start(wefft_plan* plan, wefft_direction direction, void* array, wefft_stream stream) {
  return guarded(__func__, [&] { halo_of(with_one_rank(plan)).start(direction_of(direction), array, stream); });
}

wefft_status wefft_plan_finish(wefft_plan* plan, wefft_stream stream) {
  return guarded(__func__, [&] { halo_of(required(plan, "plan")).finish(stream); });
}

wefft_status wefft_plan_execute_arrays(wefft_plan* plan, wefft_direction direction, const wefft_array* source,
                                       wefft_array* target, int count, const wefft_stream* streams) {
  return guarded(__func__, [&] {
    wefft_plan& own = required(plan, "plan");
    execute(own, direction, read_only(operand_of(own, source, "source")),
            target != nullptr ? operand_of(own, target, "target") : nullptr, streams_of(own, count, streams));
  });
}

wefft_status wefft_plan_start_arrays(wefft_plan* plan, wefft_direction direction, wefft_array* array, int count,
                                     const wefft_stream* streams) {
  return guarded(__func__, [&] {
    Plan& halo = halo_of(required(plan, "plan"));
    const Direction way = direction_of(direction);
    const Operand<void>& operand = operand_of(*plan, array, "array");
    const Streams own = streams_of(*plan, count, streams);
    if (own.size() == 1) return halo.start(way, operand, own.front());
    halo.start(way, general_arguments(halo, way, read_only(operand), operand, own));
  });
}

wefft_status wefft_plan_finish_arrays(wefft_plan* plan, int count, const wefft_stream* streams) {
  return guarded(__func__, [&] {
    Plan& halo = halo_of(required(plan, "plan"));
    const Streams own = streams_of(*plan, count, streams);
    if (own.size() == 1) return halo.finish(own.front());
    halo.finish(own);
  });
}

wefft_status wefft_plan_bind_integer(wefft_plan* plan, const char* port, int64_t value) {
  return bind_port(__func__, plan, port, [&] { return Binding(port, value); });
}

wefft_status wefft_plan_bind_real(wefft_plan* plan, const char* port, double value) {
  return bind_port(__func__, plan, port, [&] { return Binding(port, value); });
}

wefft_status wefft_plan_bind_complex(wefft_plan* plan, const char* port, double real, double imag) {
  return bind_port(__func__, plan, port, [&] { return Binding(port, std::complex(real, imag)); });
}

wefft_status wefft_plan_bind_structure(wefft_plan* plan, const char* port, const void* value, size_t bytes) {
  return bind_port(__func__, plan, port, [&] { return Binding(port, bytes_of(value, bytes, "structure")); });
}

wefft_status wefft_plan_bind_pointer(wefft_plan* plan, const char* port, const void* pointer) {
  return bind_port(__func__, plan, port, [&] {
    with_one_rank(plan);
    return Binding(port, const_cast<void*>(pointer));  // C has one function for ports that are read or written.
  });
}

wefft_status wefft_plan_bind_array(wefft_plan* plan, const char* port, const wefft_array* array) {
  const auto make = [&] { return binding_of(port, operand_of(*plan, array, "array")); };
  return bind_port(__func__, plan, port, make, array);
}
