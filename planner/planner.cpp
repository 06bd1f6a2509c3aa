#include "planner/planner.hpp"

#include <limits>

#include "planner/base/fail.hpp"
#include "planner/emit/program_writer.hpp"
#include "planner/ir/sliced_run.hpp"
#include "planner/lower/halo_lowering.hpp"
#include "planner/lower/settling.hpp"
#include "planner/lower/sphere.hpp"
#include "planner/passes/tiling.hpp"
#include "planner/problem/halo_problem.hpp"
#include "planner/workspace_search.hpp"

namespace wefft {
namespace {

// Gives a naive schedule for each direction in which the problem runs.
std::vector<Schedule> lower(Blueprint& blueprint, const std::optional<SliceOf>& slice) {
  Problem& problem = blueprint.problem;
  const Machine& machine = blueprint.machine;
  Choices& choices = blueprint.choices;
  if (is_halo(problem)) {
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

bool has_ring(const Schedule& schedule) {
  return std::ranges::any_of(natural_order(count(schedule.nodes)),
                             [&](int node) { return SlicedRun(schedule, node).has_exchange(); });
}

Schedule with_ends_swapped(const Schedule& forward) {
  return {.direction = Direction::backward,
          .in_place = forward.in_place,
          .values = {{forward.target(), ValueKind::source}, {forward.source(), ValueKind::result}},
          .result = 1};
}

// Adds a note for each fixed choice that had no effect. That is no mistake, since the same options may serve several
// problems; but a tile that names none of the plan's transforms is refused.
void check_unused_choices(Blueprint& blueprint, const Choices& fixed) {
  const Problem& problem = blueprint.problem;
  const auto has = [&](auto is_wanted) {
    return std::ranges::any_of(blueprint.schedules,
                               [&](const Schedule& one) { return std::ranges::any_of(one.nodes, is_wanted); });
  };
  const auto note = [&](bool is_unused, std::string_view key, std::string_view reason) {
    if (is_unused) blueprint.notes.push_back(fmt::format("the choice '{}' has no effect: {}", key, reason));
  };
  note(fixed.slices > 1 && !has([](const Node& node) { return node.split.alive > 0; }), "slices",
       "slices would save no workspace");
  note(fixed.fusion.has_value() && problem.pipeline.empty() && problem.shape.size() > 1, "fusion",
       "the problem has no operators");
  note(fixed.plane_lead > 0 && !has(&Node::leads_planes), "plane_lead", "no two axes can share a plane kernel");
  const auto overlaps = [](const Node& node) {
    return (node.is_exchange() && node.split.parts > 1) || node.leaves_room();
  };
  note(fixed.chunks > 1 && !has(overlaps), "chunks", "the plan has no messages or stores into peers that can be cut");
  note(fixed.ring > 1 && std::ranges::none_of(blueprint.schedules, has_ring), "ring", "a ring would save no workspace");
  note(fixed.reversal == true && !has([](const Node& node) { return node.in_body<DigitReversal>() != nullptr; }),
       "reversal", "no row is a plain transform that is long enough, with a square among its factors");
  if (is_halo(problem)) {
    constexpr std::string_view kInHalo = "a halo transforms nothing";
    note(!fixed.engines.empty(), "engines", kInHalo);
    note(!fixed.orders.empty(), "orders", kInHalo);
    note(!fixed.tiles.empty(), "tiles", kInHalo);
    note(!fixed.factors.empty(), "factors", kInHalo);
    note(fixed.row_alignment > 1, "row_alignment", kInHalo);
    return;
  }
  for (const auto& entry : fixed.factors) {
    const auto is_its = [&](const Node& node) {
      const Transform* transform = node.generated_transform();
      return transform != nullptr && direction_key(*transform) == entry.first;
    };
    for (const std::vector<AxisFactor>& kernel : entry.second) {
      const auto has_axis = [&](const Node& node) {
        return is_its(node) && (node.in_body<Apply>() == nullptr || node.in_body<Apply>()->outer) &&
               node.generated_transform()->dim == kernel.front().axis + 1;
      };
      if (has(has_axis)) continue;
      fail<BadRequest>(
          "the choices have factors of axis {} under '{}', and the plan has no plain generated transform there",
          kernel.front().axis, entry.first);
    }
  }
  for (const auto& entry : blueprint.choices.tiles) {
    const auto is_its = [&](const Node& node) {
      return node.generated_transform() != nullptr && tile_key(node.as<KernelNode>()->body) == entry.first;
    };
    if (has(is_its)) continue;
    fail<BadRequest>("the choices have a tile '{}', which is no generated axis; tiles are named like 'forward.0'",
                     entry.first);
  }
}

Blueprint plan_with(const Problem& problem, const Machine& machine, const Choices& fixed,
                    const PlannerOptions& options) {
  Blueprint blueprint{problem, machine, with_plain_forms(fixed), {}, {}};
  Choices& choices = blueprint.choices;
  choices.workspace_limit.reset();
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

}  // namespace

Blueprint make_blueprint(const Problem& problem, const Machine& machine, const Choices& fixed,
                         const PlannerOptions& options) {
  validate(problem, machine.ranks);
  const auto plan = [&](const Choices& choices) { return plan_with(problem, machine, choices, {options.slice}); };
  Choices chosen = fixed;
  Blueprint blueprint = fastest_within_limit(chosen, options.library_bytes, plan);
  if (fixed.workspace_limit) blueprint.most_workspace_bytes = *fixed.workspace_limit;
  if (options.observe) plan_with(problem, machine, chosen, options);
  return blueprint;
}

Program make_program(const Blueprint& blueprint, Direction direction, int rank) {
  validate_rank(rank, blueprint.machine.ranks);
  require_direction(blueprint.problem, direction);
  return write_program(blueprint.schedule(direction), rank, blueprint.machine.ranks,
                       [&] { return wave_vectors_of(blueprint.problem, blueprint.choices.grid, rank); });
}

Choices with_options(Choices choices, Engine engine, Transport transport, std::optional<std::size_t> workspace_limit) {
  if (workspace_limit)
    choices.workspace_limit =
        static_cast<Index>(std::min<std::size_t>(*workspace_limit, std::numeric_limits<Index>::max()));
  if (engine != Engine::automatic) choices.engines = {engine};
  if (transport != Transport::automatic) choices.transport = transport;
  return choices;
}

}  // namespace wefft
