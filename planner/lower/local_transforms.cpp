#include "planner/lower/local_transforms.hpp"

#include <algorithm>

#include "planner/lower/axis_body.hpp"
#include "planner/problem/storage.hpp"

namespace wefft {
namespace {

constexpr int kMostLibraryDims = 3;

// Whether only dimensions of one point come between two places of an order.
bool is_trivial(Order::const_iterator first, Order::const_iterator last, const Extents& shape) {
  return std::all_of(first, last, [&](int dim) { return shape[dim] == 1; });
}

Order::const_iterator place_of(int dim, const Order& order) { return std::find(order.begin(), order.end(), dim); }

// The library batches over one run of dimensions, so its own go to one end. In front, the rows stay as they are and
// received messages are already in place.
Order library_order(const LocalTransform& local, const Dimensions& dimensions) {
  Order order = local.order;
  const bool in_front = !runs_along_rows(local, dimensions) && local.dims.back() != dimensions.real_dim;
  std::stable_partition(order.begin(), order.end(), [&](int dim) { return contains(local.dims, dim) == in_front; });
  return order;
}

// The local transforms keep the input's order up to the first that transforms the fastest dimension of either side. Its
// kernel has whole lines, so it can read along them and write across them, or the reverse.
void set_orders(std::vector<LocalTransform>& locals, const Problem& problem, const Dimensions& dimensions) {
  const int axes = count(problem.shape);
  const Order input = order_of(problem.input, axes);
  const Order output = problem.sphere ? input : order_of(problem.output, axes);
  bool has_turned = false;
  for (LocalTransform& local : locals) {
    local.order = has_turned ? output : input;
    has_turned = has_turned || contains(local.dims, input.back()) || contains(local.dims, output.back());
  }
  for (LocalTransform& local : locals) {
    if (local.engine != Engine::cufft) continue;
    // The library takes its dimensions in the order in which it was given them.
    if (local.dims.size() > 1) local.order = input;
    local.order = library_order(local, dimensions);
  }
}

}  // namespace

bool runs_along_rows(const LocalTransform& local, const Dimensions& dimensions) {
  return is_trivial(place_of(local.dims.back(), local.order) + 1, local.order.end(), dimensions.lengths);
}

std::vector<LocalTransform> local_transforms_of(const Problem& problem, const std::vector<Phase>& phases,
                                                const std::vector<Engine>& engines) {
  const Dimensions dimensions(problem);
  const Extents& shape = dimensions.lengths;
  const Order order = order_of(problem.input, count(problem.shape));
  std::vector<LocalTransform> locals;
  for (const Phase& phase : phases) {
    bool is_joinable = false;
    for (int dim : phase.dims) {
      const auto selection = phase.selections.contains(dim) ? phase.selections.at(dim) : nullptr;
      const AxisBody body = axis_body(dimensions, problem, dim, Direction::forward, LineNumbers::complex, selection);
      if (body.nodes().empty() && dim != dimensions.real_dim) continue;
      const Engine engine = body.transform ? engines[dim - 1] : Engine::generated;
      const bool is_plain_library =
          engine == Engine::cufft && !body.prologue && (!body.epilogue || body.epilogue->only_weighs());
      const auto is_next_slower = [&](int faster) {
        return place_of(dim, order) < place_of(faster, order) &&
               is_trivial(place_of(dim, order) + 1, place_of(faster, order), shape);
      };
      const bool joins = is_joinable && is_plain_library && count(locals.back().dims) < kMostLibraryDims &&
                         is_next_slower(locals.back().dims.front());
      is_joinable = is_plain_library;
      if (!joins) locals.push_back({phase.distribution, {}, engine, {}, selection});
      locals.back().dims.insert(locals.back().dims.begin(), dim);
    }
  }
  set_orders(locals, problem, dimensions);
  return locals;
}

}  // namespace wefft
