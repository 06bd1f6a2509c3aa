#include "planner/lower/schedule_builder.hpp"

#include "planner/problem/pipeline_outline.hpp"

namespace wefft {

ScheduleBuilder::ScheduleBuilder(const Problem& problem, const Machine& machine, Transport transport,
                                 Direction direction, DistributedArray source)
    : schedule{.direction = direction,
               .in_place = problem.in_place,
               .may_overwrite_source = problem.overwrite_source || problem.in_place,
               .shares_graph = machine.shares_graph(),
               .links = links_of(machine, transport),
               .values = {{std::move(source), ValueKind::source}}},
      wire_(problem.wire) {}

int ScheduleBuilder::add_port(const PortArray& port) {
  schedule.ports.push_back(port);
  return port_values_.emplace_back(
      schedule.add({.array = port.array, .kind = ValueKind::port, .port = count(port_values_)}));
}

Node& ScheduleBuilder::append(decltype(Node::work) work, DistributedArray result) {
  const bool is_sum = schedule.values[current_].kind == ValueKind::shares;
  const int input =
      std::exchange(current_, schedule.add({std::move(result), is_sum ? ValueKind::shares : ValueKind::temporary}));
  return schedule.nodes.emplace_back(Node{std::move(work), {input}, {current_}});
}

void ScheduleBuilder::apply(Apply apply, DistributedArray result) {
  const std::vector<Port> ports = apply.ports();
  Node& node = append(KernelNode{{std::move(apply)}}, std::move(result));
  for (const Port& port : ports)
    (is_written(port.role) ? node.outputs : node.inputs).push_back(port_values_[schedule.port_named(port.name)]);
}

void ScheduleBuilder::move_to(const DistributedArray& next, bool for_library) {
  const DistributedArray from = current();
  if (from.distribution != next.distribution) {
    const int producer = schedule.producer(current_);
    const bool from_library = producer >= 0 && (schedule.nodes[producer].as<LibraryNode>() != nullptr ||
                                                schedule.nodes[producer].in_body<Symmetrize>() != nullptr);
    // The library cannot pack or unpack, so messages take the order that spares a copy on its side.
    const bool arrives_in_place = for_library && !next.packed(from.distribution, next.order).is_packed();
    const bool leaves_in_place = from_library && !from.packed(next.distribution, from.order).is_packed();
    const Order& order = leaves_in_place && !arrives_in_place ? from.order : next.order;
    DistributedArray sent = from.packed(next.distribution, order);
    DistributedArray received = next.packed(from.distribution, order);
    const bool is_exact = schedule.values[current_].kind == ValueKind::shares;
    sent.element = received.element = from.element.narrowed(is_exact ? Wire::full : wire_);
    append(KernelNode{}, std::move(sent));
    append(ExchangeNode{pairs_between(from.distribution, next.distribution, schedule.links.peers)},
           std::move(received));
  }
  append(KernelNode{}, next);
}

void ScheduleBuilder::end(const std::optional<DistributedArray>& target) {
  // In place, even a mere copy may need somewhere to go first.
  if (schedule.nodes.empty()) move_to(current().dense(current().distribution, current().order));
  if (target) move_to(*target);
  schedule.result = current_;
  schedule.values[current_].kind = ValueKind::result;
}

}  // namespace wefft
