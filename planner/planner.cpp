#include "planner/planner.hpp"

#include <algorithm>

#include "planner/fail.hpp"
#include "planner/library_layout.hpp"
#include "planner/lowering.hpp"
#include "planner/names.hpp"
#include "planner/passes.hpp"
#include "planner/placement.hpp"
#include "planner/tile_model.hpp"
#include "planner/tiling.hpp"
#include "planner/validate.hpp"

namespace wefft {
namespace {

constexpr int kDefaultRowAlignment = 1;
constexpr int kLargestRowAlignment = 256;

std::vector<int> settle_grid(const Problem& problem, int ranks, const std::vector<int>& fixed) {
  if (fixed.empty()) return choose_grid(problem, ranks);
  validate_grid(fixed, count(problem.shape), ranks);
  if (problem.decomposition.scheme != Scheme::automatic && fixed != choose_grid(problem, ranks)) {
    fail<BadRequest>("the choices have the grid {} and the problem {}; make the decomposition automatic, or drop one",
                     crossed(fixed), crossed(choose_grid(problem, ranks)));
  }
  return fixed;
}

Transport settle_transport(const Machine& machine, Transport asked) {
  constexpr std::array kNative{Transport::peer, Transport::copy, Transport::nccl, Transport::mpi};
  constexpr std::array kSetting{"in one process", "in one process, on GPUs that cannot map each other's memory",
                                "separate processes on GPUs", "separate processes on the CPU"};
  const auto setting = static_cast<int>(machine.driven_as);
  if (asked == Transport::automatic || asked == kNative[setting]) return kNative[setting];
  if (asked == Transport::copy && machine.shares_graph()) return asked;
  fail<Unsupported>("the {} transport cannot join ranks that are {}; use {} or auto", name_of(asked), kSetting[setting],
                    name_of(kNative[setting]));
}

void settle_engines(Blueprint& blueprint) {
  const Problem& problem = blueprint.problem;
  const std::vector<Kind> kinds = axis_kinds(problem);
  std::vector<Engine>& engines = blueprint.choices.engines;
  if (engines.size() <= 1) engines.assign(kinds.size(), engines.empty() ? Engine::automatic : Engine{engines.front()});
  if (engines.size() != kinds.size()) {
    fail<BadRequest>("the choices have {} engines for {} axes; give one, or one for each", engines.size(),
                     kinds.size());
  }
  for (int axis = 0; axis < count(kinds); ++axis) {
    name_of(engines[axis]);
    if (engines[axis] == Engine::cufft) continue;
    const Transform transform{axis + 1, problem.shape[axis], kinds[axis] == r2c};
    const std::string obstacle =
        kinds[axis] == Kind::none ? "" : why_not_generated(transform, problem.precision, blueprint.machine.gpu);
    if (!obstacle.empty() && engines[axis] == Engine::generated) {
      fail<Unsupported>("axis {} cannot use the generated engine: {}. The engine 'auto' gives such axes to cuFFT", axis,
                        obstacle);
    }
    if (!obstacle.empty()) blueprint.notes.push_back(fmt::format("axis {} uses cuFFT: {}", axis, obstacle));
    engines[axis] = obstacle.empty() ? Engine::generated : Engine::cufft;
  }
}

void settle_orders(std::vector<Stage>& stages, Choices& choices) {
  if (choices.orders.empty()) {
    for (const Stage& stage : stages) choices.orders.push_back(stage.order);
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

void settle_row_alignment(Choices& choices) {
  const int bytes = choices.row_alignment.value_or(kDefaultRowAlignment);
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

}  // namespace

Blueprint make_blueprint(const Problem& problem, const Machine& machine, const Choices& fixed) {
  validate(problem, machine.ranks);
  Blueprint blueprint{problem, machine, fixed, {}, {}};
  Choices& choices = blueprint.choices;
  choices.grid = settle_grid(problem, machine.ranks, fixed.grid);
  choices.transport = settle_transport(machine, fixed.transport);
  settle_engines(blueprint);
  settle_row_alignment(choices);
  const std::vector<Stop> stops = route(problem, choices.grid);
  std::vector<Stage> stages = make_stages(problem, stops, choices.engines);
  settle_orders(stages, choices);

  for (Direction direction : {Direction::forward, Direction::backward}) {
    Schedule schedule = lower(problem, machine, choices, stops, stages, direction);
    require_library_layouts(schedule);
    if (choices.transport == Transport::peer) store_to_peers(schedule);
    fuse_copies(schedule);
    drop_copies(schedule);
    pull_ragged_rows(schedule);
    place_scale(schedule, scale_factor(problem, direction));
    choose_tiles(schedule, machine.gpu, choices);
    place_arrays(schedule);
    blueprint.schedules[static_cast<int>(direction)] = std::move(schedule);
  }
  require_tiles_used(blueprint.schedules, choices);
  return blueprint;
}

Choices with_options(Choices choices, Engine engine, Transport transport) {
  if (engine != Engine::automatic) choices.engines = {engine};
  if (transport != Transport::automatic) choices.transport = transport;
  return choices;
}

}  // namespace wefft
