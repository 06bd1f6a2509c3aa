#include "planner/planner.hpp"

#include "planner/emit/program_writer.hpp"
#include "planner/lower/halo_lowering.hpp"
#include "planner/lower/settling.hpp"
#include "planner/lower/sphere.hpp"
#include "planner/unused_choices.hpp"

namespace wefft {
namespace {

// Gives a naive schedule for each direction in which the problem runs.
std::vector<Schedule> lower(Blueprint& blueprint, const std::optional<SliceOf>& slice) {
  Problem& problem = blueprint.problem;
  const Machine& machine = blueprint.machine;
  Choices& choices = blueprint.choices;
  if (problem.halo) {
    problem.in_place = true;
    if (!problem.input.blocks.empty()) blueprint.notes.emplace_back("the boxes are the caller's, and not the grid's");
    if (problem.element_bytes != 0) blueprint.notes.emplace_back("these elements cannot be added going backward");
    return lower_halo(problem, machine, choices);
  }
  const SettledTransform transform =
      settle_transform(slice ? unfolded_route(problem, choices.grid) : route_of(problem, machine, choices), blueprint);
  if (problem.sphere) blueprint.headroom = sphere_headroom(transform.route.phases);
  if (problem.pipeline.empty()) {
    return {lower_transform(transform, machine, choices.transport, Direction::forward),
            lower_transform(transform, machine, choices.transport, Direction::backward)};
  }
  choices.fusion = choices.fusion.value_or(true);
  return {lower_pipeline(problem, transform, machine, choices, slice)};
}

Pairs all_pairs(const Schedule& schedule) {
  Pairs all;
  for (const Node& node : schedule.nodes) {
    if (!node.is_exchange()) continue;
    const Pairs& pairs = node.as<ExchangeNode>()->pairs;
    all = {all.apart ? all.apart : pairs.apart, all.has_peers || pairs.has_peers};
  }
  return all;
}

Schedule with_ends_swapped(const Schedule& forward) {
  return {.direction = Direction::backward,
          .in_place = forward.in_place,
          .values = {{forward.target(), ValueKind::source}, {forward.source(), ValueKind::result}},
          .result = 1};
}

}  // namespace

Blueprint make_blueprint(const Problem& problem, const Machine& machine, const Choices& fixed,
                         const PlannerOptions& options) {
  validate(problem, machine.ranks);
  Blueprint blueprint{problem, machine, fixed, {}, {}};
  Choices& choices = blueprint.choices;
  choices.grid = settle_grid(problem, machine, fixed.grid);
  std::vector<Schedule> schedules = lower(blueprint, options.slice);
  choices.transport = settle_transport(machine, all_pairs(schedules.front()), choices.transport);
  for (Schedule& schedule : schedules) {
    schedule.links = links_of(machine, choices.transport);
    run_passes(schedule, machine, choices, blueprint.notes, options.observe);
  }
  if (schedules.size() == 1) schedules.push_back(with_ends_swapped(schedules.front()));
  std::ranges::move(schedules, blueprint.schedules.begin());
  check_unused_choices(blueprint, fixed);
  return blueprint;
}

Program make_program(const Blueprint& blueprint, Direction direction, int rank) {
  validate_rank(rank, blueprint.machine.ranks);
  require_direction(blueprint.problem, direction);
  return write_program(blueprint.schedule(direction), rank, blueprint.machine.ranks,
                       [&] { return wave_vectors_of(blueprint.problem, blueprint.choices.grid, rank); });
}

Choices with_options(Choices choices, Engine engine, Transport transport) {
  if (engine != Engine::automatic) choices.engines = {engine};
  if (transport != Transport::automatic) choices.transport = transport;
  return choices;
}

}  // namespace wefft
