#include "planner/lower/settling.hpp"

#include <algorithm>

#include "planner/ir/line_layout.hpp"
#include "planner/lower/process_grid.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/validate.hpp"

namespace wefft {
namespace {

constexpr int kDefaultRowAlignment = 1;
constexpr int kLargestRowAlignment = 256;

void settle_engines(const Problem& problem, std::vector<Engine>& engines) {
  const std::size_t axes = problem.shape.size();
  if (engines.size() <= 1) engines.assign(axes, engines.empty() ? Engine::automatic : Engine{engines.front()});
  if (engines.size() != axes)
    fail<BadRequest>("the choices have {} engines for {} axes; give one, or one for each", engines.size(), axes);
  for (Engine& engine : engines) {
    name_of(engine);  // this refuses a number that is no engine
    if (engine == Engine::automatic) engine = Engine::generated;
  }
}

void settle_orders(std::vector<LocalTransform>& locals, Choices& choices) {
  if (choices.orders.empty()) {
    for (const LocalTransform& local : locals) choices.orders.push_back(local.order);
  }
  if (choices.orders.size() != locals.size()) {
    fail<BadRequest>("the choices have {} orders, and the plan has {} local transforms", choices.orders.size(),
                     locals.size());
  }
  for (int index = 0; index < count(locals); ++index) {
    const Order& order = choices.orders[index];
    Order& settled = locals[index].order;
    if (!std::is_permutation(order.begin(), order.end(), settled.begin(), settled.end())) {
      fail<BadRequest>("order {} of the choices must list each of the dimensions 0 (the batch) to {} once", index,
                       settled.size() - 1);
    }
    settled = order;
  }
}

void settle_row_alignment(const Problem& problem, Choices& choices) {
  // A sphere's rows have any length.
  const int bytes = choices.row_alignment.value_or(problem.sphere ? kSectorBytes : kDefaultRowAlignment);
  if (bytes < 1 || bytes > kLargestRowAlignment || (bytes & (bytes - 1)) != 0) {
    fail<BadRequest>("the row alignment is {}; it must be a power of two up to {}", bytes, kLargestRowAlignment);
  }
  choices.row_alignment = bytes;
}

}  // namespace

std::vector<int> settle_grid(const Problem& problem, const Machine& machine, const std::vector<int>& fixed) {
  const int ranks = machine.ranks;
  if (fixed.empty()) return choose_grid(problem, ranks, machine.nodes);
  validate_grid(fixed, count(problem.shape), ranks);
  if (problem.decomposition.scheme != Scheme::automatic && fixed != choose_grid(problem, ranks)) {
    fail<BadRequest>("the choices have the grid {} and the problem {}; make the decomposition automatic, or drop one",
                     shape_text(fixed), shape_text(choose_grid(problem, ranks)));
  }
  return fixed;
}

SettledTransform settle_transform(Route route, Blueprint& blueprint) {
  Choices& choices = blueprint.choices;
  blueprint.notes = route.notes;
  settle_engines(route.transform, choices.engines);
  settle_row_alignment(route.transform, choices);
  std::vector<LocalTransform> locals = local_transforms_of(route.transform, route.phases, choices.engines);
  settle_orders(locals, choices);
  return {std::move(route), std::move(locals), choices.row_alignment.value()};
}

}  // namespace wefft
