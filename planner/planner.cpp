#include "planner/planner.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/ir/library_layout.hpp"
#include "planner/ir/line_layout.hpp"
#include "planner/ir/tile_model.hpp"
#include "planner/lower/four_step_lowering.hpp"
#include "planner/lower/itinerary.hpp"
#include "planner/lower/lowering.hpp"
#include "planner/lower/pipeline_lowering.hpp"
#include "planner/lower/sphere.hpp"
#include "planner/passes/fusion.hpp"
#include "planner/passes/overlap.hpp"
#include "planner/passes/passes.hpp"
#include "planner/passes/placement.hpp"
#include "planner/passes/slices.hpp"
#include "planner/passes/tiling.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/validate.hpp"
#include "planner/unused_choices.hpp"

namespace wefft {
namespace {

constexpr int kDefaultRowAlignment = 1;
constexpr int kLargestRowAlignment = 256;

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

int settle_chunks(const Schedule& schedule, const Machine& machine, Choices& choices) {
  // Copies between ranks that could store into each other cross no link, so there is nothing to hide them behind.
  const bool has_links = !machine.shares_graph() || machine.peers.first_outsider(machine.ranks) < machine.ranks;
  if (!choices.chunks) choices.chunks = has_links ? default_chunks(schedule) : 1;
  if (*choices.chunks < 1 || *choices.chunks > kMostChunks) {
    fail<BadRequest>("the choices have {} chunks; the limit is 1 to {}", *choices.chunks, kMostChunks);
  }
  return *choices.chunks;
}

void settle_engines(const Problem& problem, Blueprint& blueprint) {
  const std::vector<Kind> kinds = axis_kinds(problem);
  const Dimensions dimensions(problem);
  std::vector<Engine>& engines = blueprint.choices.engines;
  if (engines.size() <= 1) engines.assign(kinds.size(), engines.empty() ? Engine::automatic : Engine{engines.front()});
  if (engines.size() != kinds.size()) {
    fail<BadRequest>("the choices have {} engines for {} axes; give one, or one for each", engines.size(),
                     kinds.size());
  }
  for (int axis = 0; axis < count(kinds); ++axis) {
    name_of(engines[axis]);
    if (engines[axis] == Engine::cufft) continue;
    const bool is_ever_complex = dimensions.output_element.is_complex;
    const std::optional<Transform> transform =
        kinds[axis] == Kind::none ? std::nullopt
                                  : axis_body(dimensions, problem, axis + 1, Direction::forward,
                                              is_ever_complex ? LineNumbers::complex : LineNumbers::real)
                                        .transform;
    const std::string obstacle =
        transform ? why_not_generated(*transform, problem.precision, blueprint.machine.gpu) : "";
    if (!obstacle.empty() && engines[axis] == Engine::generated) {
      fail<OverLimit>("axis {} cannot use the generated engine: {}. The engine 'auto' gives such axes to cuFFT", axis,
                      obstacle);
    }
    if (!obstacle.empty()) blueprint.notes.push_back(fmt::format("axis {} uses cuFFT: {}", axis, obstacle));
    engines[axis] = obstacle.empty() ? Engine::generated : Engine::cufft;
  }
}

void settle_orders(std::vector<LocalTransform>& stages, Choices& choices) {
  if (choices.orders.empty()) {
    for (const LocalTransform& stage : stages) choices.orders.push_back(stage.order);
  }
  if (choices.orders.size() != stages.size()) {
    fail<BadRequest>("the choices have {} orders, and the plan has {} stages", choices.orders.size(), stages.size());
  }
  for (int index = 0; index < count(stages); ++index) {
    const Order& order = choices.orders[index];
    Order& settled = stages[index].order;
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

void require_library_layouts(const Schedule& schedule) {
  for (int index = 0; index < count(schedule.operations); ++index) {
    const Operation& operation = schedule.operations[index];
    if (operation.kind == OperationKind::library &&
        !library_batching(schedule.arrays[index], operation.body, schedule.arrays[index + 1])) {
      fail<BadRequest>("cuFFT cannot transform axis {} in the order that the choices give; put its axes first or last",
                       std::get<Transform>(operation.body.front()).dim - 1);
    }
  }
}

void add_exchanges(const Schedule& schedule, std::vector<Partners>& exchanges) {
  for (int index = 0; index < count(schedule.operations); ++index) {
    if (!schedule.operations[index].is_exchange()) continue;
    exchanges.emplace_back(schedule.arrays[index].distribution, schedule.arrays[index + 1].distribution);
  }
  for (const Schedule& total : schedule.totals) add_exchanges(total, exchanges);
}

// A total has its own part of the workspace, which starts with the ranks' shares.
void plan_total(Schedule& total, const Schedule& pipeline, int ranks) {
  total.links = pipeline.links;
  store_to_peers(total, ranks);
  fuse_copies(total);
  place_arrays(total);
  const Index start = round_up(pipeline.workspace_bytes, kBufferAlignment);
  const Index rest = start + round_up(total.arrays.front().most_bytes(), kBufferAlignment);
  for (Place& place : total.places) {
    place = {Buffer::workspace, place.buffer == Buffer::workspace ? rest + place.byte_offset : start};
  }
  total.workspace_bytes += rest;
}

void run_passes(Schedule& schedule, Blueprint& blueprint) {
  const Machine& machine = blueprint.machine;
  Choices& choices = blueprint.choices;
  const bool is_pipeline = !blueprint.problem.pipeline.empty();
  require_library_layouts(schedule);
  if (choices.fusion.value_or(true)) join_operators(schedule, machine.gpu, blueprint.notes);
  store_to_peers(schedule, machine.ranks);
  choose_chunks(schedule, settle_chunks(schedule, machine, choices));
  fuse_copies(schedule);
  drop_copies(schedule);
  pull_ragged_rows(schedule);
  if (is_pipeline) {
    align_rows_in_peers(schedule);
    choices.slices = slice_runs(schedule, choices.slices);
    grow_in_place(schedule);
  } else {
    place_scale(schedule, scale_factor(blueprint.problem, schedule.direction));
  }
  choose_tiles(schedule, machine.gpu, choices);
  overlap_chunks(schedule);
  bypass_own_messages(schedule);
  place_arrays(schedule);
  for (Schedule& total : schedule.totals) {
    plan_total(total, schedule, machine.ranks);
    schedule.workspace_bytes = total.workspace_bytes;
  }
}

Schedule naive_schedule(const Blueprint& blueprint, const Itinerary& itinerary,
                        const std::vector<LocalTransform>& stages, Direction direction) {
  const Problem& problem = blueprint.problem;
  const Problem& transform = itinerary.transform;
  if (!problem.pipeline.empty()) {
    return lower_pipeline(problem, transform, blueprint.machine, blueprint.choices, itinerary.phases, stages);
  }
  if (transform.shape != problem.shape) {
    return lower_four_steps(problem, transform, blueprint.machine, blueprint.choices, stages, direction);
  }
  return lower(problem, blueprint.machine, blueprint.choices, itinerary.phases, stages, direction);
}

void plan_transforms(Blueprint& blueprint) {
  const Problem& problem = blueprint.problem;
  const Machine& machine = blueprint.machine;
  Choices& choices = blueprint.choices;
  const Itinerary itinerary = itinerary_of(problem, machine, choices);
  const auto& [transform, phases, notes] = itinerary;
  blueprint.notes = notes;
  settle_engines(transform, blueprint);
  settle_row_alignment(problem, choices);
  if (problem.sphere) blueprint.headroom = sphere_headroom(phases);
  std::vector<LocalTransform> stages = make_stages(transform, phases, choices.engines);
  settle_orders(stages, choices);

  for (Direction direction : directions_of(problem)) {
    Schedule& schedule = blueprint.schedules[static_cast<int>(direction)];
    schedule = naive_schedule(blueprint, itinerary, stages, direction);
    if (direction == Direction::forward) {
      std::vector<Partners> exchanges;
      add_exchanges(schedule, exchanges);
      choices.transport = settle_transport(machine, exchanges, choices.transport);
      schedule.links = links_of(machine, choices.transport);
    }
    run_passes(schedule, blueprint);
  }
  require_tiles_used(blueprint.schedules, choices);
}

}  // namespace

Blueprint make_blueprint(const Problem& problem, const Machine& machine, const Choices& fixed) {
  validate(problem, machine.ranks);
  Blueprint blueprint{problem, machine, fixed, {}, {}};
  blueprint.choices.grid = settle_grid(problem, machine, fixed.grid);
  if (problem.halo) {
    plan_halo(blueprint);
  } else if (problem.pipeline.empty()) {
    plan_transforms(blueprint);
  } else {
    blueprint.choices.fusion = fixed.fusion.value_or(true);
    plan_transforms(blueprint);
    const std::vector<DistributedArray>& arrays = blueprint.schedules.front().arrays;
    blueprint.schedules.back() = {.in_place = problem.in_place, .arrays = {arrays.back(), arrays.front()}};
  }
  note_unused_choices(blueprint, fixed);
  return blueprint;
}

std::vector<Direction> directions_of(const Problem& problem) {
  if (!problem.pipeline.empty() || (problem.halo && problem.element_bytes != 0)) return {Direction::forward};
  return {Direction::forward, Direction::backward};
}

void require_direction(const Problem& problem, Direction direction) {
  if (direction == Direction::forward || count(directions_of(problem)) > 1) return;
  if (!problem.halo) fail<BadRequest>("a pipeline cannot run backward; make another, with its stages in that order");
  fail<BadRequest>("a halo adds going backward, and elements of {} bytes are not numbers; give a precision instead",
                   problem.element_bytes);
}

Choices with_options(Choices choices, Engine engine, Transport transport) {
  if (engine != Engine::automatic) choices.engines = {engine};
  if (transport != Transport::automatic) choices.transport = transport;
  return choices;
}

}  // namespace wefft
