#include "planner/ir/schedule.hpp"

#include <algorithm>
#include <array>

#include "planner/base/fail.hpp"
#include "planner/ir/operator_sweeps.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

// Where the batch is slowest in memory, no stride depends on it, and a thread only compares its item with the count.
bool has_slowest_batch(const Sweep& sweep) {
  return std::ranges::all_of(std::array{&sweep.load_form, &sweep.store_form},
                             [](const MapForm* form) { return !contains(form->order, 0) || form->order.front() == 0; });
}

}  // namespace

bool Place::overlaps(const Place& other) const {
  return buffer == other.buffer && byte_offset < other.byte_offset + other.bytes &&
         other.byte_offset < byte_offset + bytes;
}

int Schedule::add(GlobalValue value) {
  values.push_back(std::move(value));
  return count(values) - 1;
}

void Schedule::fuse(int first, int last, int kept) {
  nodes[kept].inputs.front() = nodes[first].inputs.front();
  nodes[kept].outputs.front() = nodes[last].outputs.front();
  nodes.erase(nodes.begin() + kept + 1, nodes.begin() + last + 1);
  nodes.erase(nodes.begin() + first, nodes.begin() + kept);
}

Index Schedule::source_bytes(int rank) const {
  if (!in_place) return source().bytes(rank);
  return round_up(std::max(source().bytes(rank), target().bytes(rank)),
                  std::max(source().element.bytes(), target().element.bytes()));
}

Index Schedule::largest_block_bytes() const {
  Index bytes = target().most_bytes();
  for (const PortArray& port : ports)
    bytes = std::max(bytes, port.port.role == Role::state ? port.array.most_bytes() : 0);
  for (int node = 0; node < count(nodes); ++node) {
    const ValueKind kind = input_kind(node);
    if (kind != ValueKind::source && kind != ValueKind::temporary) continue;
    // A block has its spill, and not the padding of a ring's rows.
    const DistributedArray& array = input(node);
    const bool is_of_ring = array.spill || (reads_slices(node) && redistributes(node - 1));
    bytes = std::max(bytes, (is_of_ring ? array.dense(array.distribution, array.order) : array).most_bytes());
  }
  return bytes;
}

int Schedule::producer(int value) const {
  int node = count(nodes) - 1;
  while (node >= 0 && !contains(nodes[node].outputs, value)) --node;
  return node;
}

int Schedule::consumer(int value) const {
  const auto found = std::ranges::find(nodes, value, [](const Node& node) { return node.inputs.front(); });
  return found == nodes.end() ? -1 : static_cast<int>(found - nodes.begin());
}

int Schedule::port_named(std::string_view name) const {
  int port = count(ports) - 1;
  while (port >= 0 && ports[port].port.name != name) --port;
  return port;
}

int Schedule::operand_for(int node, const Port& port) const {
  const int number = port_named(port.name);
  const std::vector<int>& operands = is_written(port.role) ? nodes[node].outputs : nodes[node].inputs;
  const auto found = std::find_if(operands.begin() + 1, operands.end(), [&](int value) {
    return values[value].kind == ValueKind::shares ? reduces_ranks(port.role) : values[value].port == number;
  });
  if (found == operands.end()) fail<InternalError>("node {} has no operand for the port '{}'", node, port.name);
  return *found;
}

bool Schedule::has_operators() const { return std::ranges::any_of(nodes, &Node::has_operators); }

bool Schedule::feeds_next(int node) const {
  return node >= 0 && node + 1 < count(nodes) && nodes[node].outputs.front() == nodes[node + 1].inputs.front();
}

bool Schedule::redistributes(int node) const {
  if (const auto* moves = nodes[node].as<MovesNode>())
    return moves->packs && moves->has_peers && !(feeds_next(node) && nodes[node + 1].is_exchange());
  return nodes[node].as<KernelNode>() != nullptr && input(node).distribution != output(node).distribution;
}

int Schedule::first_concurrent(int node) const {
  int first = node;
  // The last node of a run has its first part only once a head is over.
  const auto has_open_head = [&] { return first == node && nodes[first].split.has_head(); };
  while (nodes[first].overlaps_previous || is_second_half(first) || reads_slices(first) || has_open_head()) {
    // Exchanges of whole arrays take turns, and so do the kernels on the two sides of one.
    if (nodes[first - 1].is_exchange() && !reads_slices(first)) return nodes[node].is_exchange() ? first : first - 1;
    --first;
  }
  return first;
}

Sweep Schedule::sweep_form(int node) const {
  const auto& kernel = std::get<KernelNode>(nodes[node].work);
  const Distribution& blocks = kernel_distribution(node);
  Sweep sweep;
  sweep.body = kernel.body;
  sweep.tile = kernel.tile;
  if (redistributes(node)) sweep.reach = kernel.pulls ? Reach::loads : Reach::stores;
  if (bypasses(node)) sweep.reach = Reach::bypass;
  const DistributedArray& walked = walks_stored_box(sweep.body) ? output(node) : input(node);
  for (int dim = 0; dim < count(walked.shape); ++dim) sweep.extents.push_back(walked.extent_bound(dim, blocks));
  const Split& split = nodes[node].split;
  if (split.parts > 1) sweep.extents[split.dim] = input(node).part_bound(split, blocks);
  if (const Head& head = split.head; split.has_head()) {
    Bound& extent = sweep.extents[head.dim];
    const Bound chunk = input(node).part_bound({head.dim, head.chunks}, blocks);
    extent = split.parts == 1 ? chunk : Bound{extent.most, chunk.divisor};
  }
  if (has_factors(sweep.body)) {
    Extents butterflies(sweep.extents.size());
    const std::vector<Transform> transforms = transforms_of(sweep.body);
    count_butterflies(transforms, butterflies);
    for (const Transform& transform : transforms)
      sweep.extents[transform.dim] = Bound::exactly(butterflies[transform.dim]);
  }
  sweep.load_form = input(node).form(blocks, split, reads_slices(node));
  sweep.load_form.is_held = input_kind(node) == ValueKind::nothing;
  const auto* apply = find_node<Apply>(sweep.body);
  sweep.store_form =
      apply != nullptr && apply->outputs() == 0 ? held_form(sweep) : output(node).form(blocks, split, split.alive > 0);
  for (const Port& port : apply != nullptr ? apply->ports() : std::vector<Port>{}) {
    const int number = port_named(port.name);
    const DistributedArray& array = values[operand_for(node, port)].array;
    sweep.ports.push_back({port, number, port.role == Role::parameter ? MapForm{} : array.form(array.distribution)});
  }
  // A bound that is not fixed makes the count an argument, so that other batches share the kernel.
  const Index one_member = apply != nullptr ? apply->fields_in_box() : 1;
  if (sweep.extents.front().most > one_member && has_slowest_batch(sweep)) sweep.extents.front().divisor = 1;
  return sweep;
}

}  // namespace wefft
