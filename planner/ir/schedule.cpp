#include "planner/ir/schedule.hpp"

#include <algorithm>
#include <numeric>

#include "planner/ir/operator_sweeps.hpp"

namespace wefft {
namespace {

// Over the chunks that are not empty, of blocks that are not empty.
Bound chunk_bound(Index length, int blocks, int chunks) {
  Bound bound{ceil_div(ceil_div(length, blocks), chunks), 0};
  for (Index block : {ceil_div(length, blocks), length / blocks}) {
    bound.divisor = std::gcd(bound.divisor, std::gcd(ceil_div(block, chunks), block / chunks));
  }
  return bound;
}

}  // namespace

int Schedule::first_concurrent(int operation) const {
  int first = operation;
  while (operations[first].overlaps_previous || is_second_half(first) || is_slice(first)) {
    // Exchanges take turns, and so do the kernels on the two sides of one.
    if (operations[first - 1].is_exchange()) return operations[operation].is_exchange() ? first : first - 1;
    --first;
  }
  return first;
}

Sweep Schedule::sweep_form(int operation) const {
  const DistributedArray& input = arrays[operation];
  const Distribution& kernel = kernel_distribution(operation);
  Sweep sweep;
  sweep.body = operations[operation].body;
  sweep.tile = operations[operation].tile;
  if (redistributes(operation)) sweep.reach = operations[operation].pulls ? Reach::loads : Reach::stores;
  if (bypasses(operation)) sweep.reach = Reach::bypass;
  const DistributedArray& walked = arrays[operation + (walks_stored_box(sweep.body) ? 1 : 0)];
  for (int dim = 0; dim < count(input.shape); ++dim) sweep.extents.push_back(walked.extent_bound(dim, kernel));
  if (const auto [dim, parts] = operations[operation].chunks; parts > 1) {
    sweep.extents[dim] = chunk_bound(input.shape[dim], kernel[dim].parts, parts);
  }
  sweep.load_form = input.form(kernel);
  const auto* apply = find_node<Apply>(sweep.body);
  sweep.store_form = apply != nullptr && apply->outputs() == 0 ? held_form(sweep) : arrays[operation + 1].form(kernel);
  for (const Port& port : apply != nullptr ? apply->ports() : std::vector<Port>{}) {
    const auto known = std::ranges::find(ports, port.name, [](const PortArray& one) { return one.port.name; });
    const auto number = static_cast<int>(known - ports.begin());
    const DistributedArray& array = array_of_port(number);
    sweep.ports.push_back({port, number, port.role == Role::parameter ? MapForm{} : array.form(array.distribution)});
  }
  return sweep;
}

}  // namespace wefft
