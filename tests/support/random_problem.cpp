#include "tests/support/random_problem.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "planner/planner.hpp"
#include "planner/problem/machine_json.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/problem_json.hpp"

namespace wefft::test {
namespace {

// The lengths cover every radix, primes that take a convolution, and sizes that fill whole tiles and vectors.
Extents random_shape(Random& random, Index most_points) {
  Extents shape(random.pick({2, 2, 3, 3, 3, 3, 3, 4, 4, 5, 6}));
  const bool round_lengths = random.one_in(4);
  for (Index& length : shape) {
    if (round_lengths) {
      length = random.pick({4, 8, 16, 24, 32, 48, 64, 128, 256});
    } else {
      length =
          random.one_in(3) ? random.pick({17, 18, 20, 22, 26, 33, 34, 35, 37, 45, 60, 100}) : random.between(1, 16);
    }
  }
  while (product(shape) > most_points) {
    Index& length = shape[random.between(0, count(shape) - 1)];
    if (length > 2 || random.one_in(8)) length = ceil_div(length, 2);
  }
  return shape;
}

Kinds random_kinds(Random& random, int axes) {
  const Kind last = random.pick({c2c, r2c});
  if (!random.one_in(3)) return last;
  std::vector<Kind> kinds(axes, Kind::none);
  const int last_transformed = random.between(0, axes - 1);
  for (int axis = 0; axis < last_transformed; ++axis) kinds[axis] = random.pick({c2c, c2c, Kind::none});
  kinds[last_transformed] = last;
  return kinds;
}

}  // namespace

std::vector<int> random_grid(Random& random, int sides, int ranks) {
  std::vector<int> grid(sides, 1);
  for (int factor = 2; ranks > 1; ++factor) {
    for (; ranks % factor == 0; ranks /= factor) grid[random.between(0, sides - 1)] *= factor;
  }
  return grid;
}

Decomposition random_decomposition(Random& random, int axes, int ranks) {
  if (random.one_in(2)) return random.pick({Scheme::automatic, slab, axes > 2 ? pencil : slab});
  return random_grid(random, random.between(1, axes - 1), ranks);
}

Problem random_problem(Random& random, int ranks, Index most_points) {
  Problem problem{.shape = random_shape(random, most_points)};
  const int axes = count(problem.shape);
  problem.kind = random_kinds(random, axes);
  problem.precision = random.pick({f32, f64});
  problem.batch = random.pick({1, 1, 1, 2, 3});
  problem.norm = random.pick({Norm::backward, Norm::ortho, Norm::forward, Norm::none});
  problem.decomposition = random_decomposition(random, axes, ranks);
  if (random.one_in(4)) {
    problem.output_distribution = OutputDistribution::input;
  } else if (random.one_in(4)) {
    problem.whole_axis = random.between(0, axes - 1);
  }
  problem.in_place = random.one_in(4);
  problem.overwrite_source = random.one_in(4);
  return problem;
}

std::string random_topology(Random& random, int ranks) {
  if (random.one_in(4)) return "{}";
  if (!random.one_in(4)) return fmt::format(R"({{"ranks_per_node": {}}})", random.pick({1, 1, 2, 2, 3, 4}));
  std::vector<int> nodes(ranks);
  for (int& node : nodes) node = random.between(0, 2);
  return fmt::format(R"({{"node_of_rank": [{}]}})", fmt::join(nodes, ", "));
}

Machine random_machine(Random& random) {
  // Beyond 32 peers, a map no longer fits in a kernel's arguments.
  const int ranks = random.one_in(30) ? random.between(33, 48) : random.between(1, 12);
  const std::string topology = random_topology(random, ranks);
  return overridden({.ranks = ranks,
                     .driven_as = random.pick({Ranks::local, Ranks::gpu_processes, Ranks::cpu_processes}),
                     .gpu = typical_gpu(random.pick({75, 80, 86, 90, 120}))},
                    parse_machine(topology));
}

Choices random_choices(Random& random, const Problem& problem, const Machine& machine) {
  Choices choices;
  if (random.one_in(5)) choices.transport = machine.shares_graph() ? Transport::copy : Transport::mpi;
  if (!random.one_in(4)) choices.chunks = random.between(1, 4);
  choices.engines.resize(random.one_in(4) ? problem.shape.size() : 1);
  for (Engine& engine : choices.engines) engine = random.pick({Engine::automatic, Engine::automatic, Engine::cufft});
  if (choices.chunks == 2) choices.ring = 2 + machine.ranks % 3;
  if (random.one_in(3)) choices.row_alignment = random.pick({1, 16, 32, 128});
  if (random.one_in(2)) choices.plane_lead = random.between(0, 5);
  if (random.one_in(3)) {
    // Generated kernels take any memory order, and cuFFT only some.
    const Choices settled = make_blueprint(problem, machine, choices).choices;
    if (std::count(settled.engines.begin(), settled.engines.end(), Engine::cufft) > 0) return choices;
    choices.orders = settled.orders;
    for (Order& order : choices.orders) random.shuffle(order);
  }
  return choices;
}

std::pair<Problem, Choices> random_shuffled_plan(Random& random, const Machine& machine) {
  while (true) {
    Problem problem{.shape = {random.between(8, 24) * machine.ranks + random.pick({0, 1, machine.ranks - 1}),
                              random.between(8, 24) * machine.ranks + random.pick({0, 0, 1})},
                    .kind = random.pick({c2c, r2c, Kind::dct2}),
                    .precision = random.pick({f32, f64}),
                    .batch = random.pick({1, 1, 2}),
                    .decomposition = slab,
                    .in_place = true};
    if (random.one_in(4)) problem.output_distribution = OutputDistribution::input;
    if (random.one_in(5)) problem.shape.push_back(2);
    Choices choices = random_choices(random, problem, machine);
    choices.ring = random.pick({2, 3, 4});
    choices.chunks = random.pick({1, 4});
    const Schedule schedule = make_blueprint(problem, machine, choices).schedules.front();
    if (std::ranges::any_of(schedule.nodes, [](const Node& node) { return node.split.shuffle.has_value(); }))
      return {problem, choices};
  }
}

std::pair<Problem, Choices> random_ring_plan(Random& random, const Machine& machine, Index most_points) {
  while (true) {
    Problem problem = random_problem(random, machine.ranks, most_points);
    problem.in_place = !random.one_in(3);
    Choices choices = random_choices(random, problem, machine);
    choices.ring = random.pick({1, 2, 2, 3, 4});
    choices.chunks = choices.ring == 1 ? random.pick({2, 4, 8}) : random.pick({1, 4});
    const Schedule schedule = make_blueprint(problem, machine, choices).schedules.front();
    if (std::ranges::any_of(schedule.nodes, [](const Node& node) { return node.split.alive > 0; }))
      return {problem, choices};
  }
}

std::string describe(const Problem& problem) { return fmt::format("{} {}", summary(problem), to_json(problem)); }

std::string describe(const Machine& machine) {
  return fmt::format("setting {} on {}", static_cast<int>(machine.driven_as), to_json(machine));
}

}  // namespace wefft::test
