#include "planner/lower/lowering.hpp"

#include <algorithm>

#include "planner/lower/sphere.hpp"
#include "planner/problem/storage.hpp"

namespace wefft {
namespace {

// Sets the array's shape to what a node leaves.
void resize(DistributedArray& array, int dim, Selection::Length length) {
  array.shape[dim] = length.points;
  if (length.capacity > 0) array.capacities.resize(array.shape.size());
  if (!array.capacities.empty()) array.capacities[dim] = length.capacity;
  if (std::ranges::all_of(array.capacities, [](Index capacity) { return capacity == 0; })) array.capacities.clear();
}

void resize(DistributedArray& array, const Prologue& prologue) {
  const Selection* selection = prologue.selection.get();
  resize(array, prologue.dim,
         selection != nullptr && selection->sorted ? *selection->sorted : Selection::Length{prologue.dft_points()});
  if (selection != nullptr && selection->key_dim) resize(array, *selection->key_dim, selection->keys);
}

void resize(DistributedArray& array, const Epilogue& epilogue) {
  const Selection* selection = epilogue.selection.get();
  resize(array, epilogue.dim, selection != nullptr ? selection->compact : Selection::Length{epilogue.stored});
  if (selection != nullptr && selection->key_dim) resize(array, *selection->key_dim, selection->compact_keys);
}

}  // namespace

void Lowering::transform(std::vector<LocalTransform> stages, Direction direction, std::optional<int> place) {
  const bool forward = direction == Direction::forward;
  if (!forward) std::reverse(stages.begin(), stages.end());
  for (int index = 0; index < count(stages); ++index) {
    // A stage's order is that of its array on the side of real space, so that both directions turn in one kernel.
    const bool follows_kernel = !forward && index > 0 && stages[index].engine == Engine::generated &&
                                stages[index - 1].engine == Engine::generated;
    run(stages[index], stages[follows_kernel ? index - 1 : index].order, direction, place);
  }
}

void Lowering::run(const LocalTransform& stage, const Order& loaded_order, Direction direction,
                   std::optional<int> place) {
  const bool by_library = stage.engine == Engine::cufft;
  const int dim = stage.dims.back();
  const bool is_real_line = !current().element.is_complex;
  // cuFFT has real transforms only along rows.
  const LineNumbers real_numbers =
      by_library && !runs_along_rows(stage, dimensions_) ? LineNumbers::real_by_complex_dft : LineNumbers::real;
  const LineNumbers numbers = is_real_line ? real_numbers : LineNumbers::complex;
  AxisBody body = axis_body(dimensions_, problem_, dim, direction, numbers, stage.selection);
  if (body.transform) body.transform->stage = place;
  move_to(stage_array(current(), stage, loaded_order), by_library && !body.prologue);

  DistributedArray result = current();
  if (body.prologue) resize(result, *body.prologue);
  if (body.transform) resize(result, dim, {body.transform->stored_length()});
  if (body.epilogue) resize(result, *body.epilogue);
  // A real axis of one point is only this change of type, which the maps make.
  if (dim == dimensions_.real_dim) result.element.is_complex = is_real_line;
  result = stage_array(result, stage, stage.order);
  if (by_library) return run_library(stage, body, result);
  append({OperationKind::kernel, body.nodes()}, std::move(result));
}

Schedule Lowering::finish(const DistributedArray& result) {
  // In place, even a mere copy may need somewhere to go first.
  if (schedule_.operations.empty()) append({}, current().dense(current().distribution, current().order));
  move_to(result, false);
  return std::move(schedule_);
}

void Lowering::append(Operation operation, DistributedArray result) {
  schedule_.operations.push_back(std::move(operation));
  schedule_.arrays.push_back(std::move(result));
}

void Lowering::run_library(const LocalTransform& stage, const AxisBody& body, const DistributedArray& result) {
  const Transform& last = *body.transform;
  const bool forward = last.direction == Direction::forward;
  DistributedArray between = current();
  between.element.is_complex = !last.is_real || !forward;
  if (body.prologue) {
    resize(between, *body.prologue);
    append({OperationKind::kernel, {*body.prologue}}, between = stage_array(between, stage, stage.order));
  }
  if (last.dim == dimensions_.real_dim && !forward) {
    append({OperationKind::kernel, {Symmetrize{stage.dims, last.length}}}, current());
  }
  Body transforms;
  for (int dim : stage.dims) {
    transforms.emplace_back(dim == last.dim ? last : Transform{dim, dimensions_.lengths[dim], false, last.direction});
  }
  between.element.is_complex = !last.is_real || forward;
  between.shape[last.dim] = last.stored_length();
  append({OperationKind::library, transforms}, body.epilogue ? between : result);
  if (body.epilogue) append({OperationKind::kernel, {*body.epilogue}}, result);
}

DistributedArray Lowering::stage_array(const DistributedArray& like, const LocalTransform& stage,
                                       const Order& order) const {
  DistributedArray array = like.dense(stage.distribution, order);
  if (!array.capacities.empty()) {
    // A dimension that a selection has left with one point must not be the one whose rows are aligned.
    std::stable_partition(array.order.begin(), array.order.end(),
                          [&](int dim) { return array.shape[dim] == 1 && array.capacities[dim] == 0; });
  }
  if (stage.engine == Engine::generated) array.align_rows(choices_.row_alignment.value_or(1));
  return array;
}

void Lowering::move_to(const DistributedArray& next, bool for_library) {
  const DistributedArray from = current();
  if (from.distribution != next.distribution) {
    const bool from_library =
        !schedule_.operations.empty() && schedule_.operations.back().kind == OperationKind::library;
    // The library cannot pack or unpack, so messages take the order that spares a copy on its side.
    const bool arrives_in_place = for_library && !next.packed(from.distribution, next.order).is_packed();
    const bool leaves_in_place = from_library && !from.packed(next.distribution, from.order).is_packed();
    const Order& order = leaves_in_place && !arrives_in_place ? from.order : next.order;
    DistributedArray sent = from.packed(next.distribution, order);
    DistributedArray received = next.packed(from.distribution, order);
    sent.element = received.element = from.element.narrowed(problem_.wire);
    append({}, std::move(sent));
    append({OperationKind::exchange}, std::move(received));
  }
  append({}, next);
}

DistributedArray source_array(const Problem& problem, const std::vector<Phase>& phases, Direction direction) {
  const Dimensions dimensions(problem);
  if (direction == Direction::backward) {
    if (problem.sphere) return sphere_array(problem, phases.back());
    return callers_array(problem.output, dimensions.output_element, dimensions.spectrum, phases.back().distribution);
  }
  DistributedArray input =
      callers_array(problem.input, dimensions.input_element, dimensions.real_space, phases.front().distribution);
  const bool gives_strides = std::any_of(problem.input.blocks.begin(), problem.input.blocks.end(),
                                         [](const Block& block) { return !block.strides.empty(); });
  if (problem.in_place && dimensions.real_dim == input.order.back() && !input.has_gaps() && !gives_strides) {
    input.row_slack = 1;
    input.row_multiple = 2;
  }
  return input;
}

Schedule empty_schedule(const Problem& problem, const Machine& machine, const Choices& choices,
                        DistributedArray source) {
  return {.in_place = problem.in_place,
          .may_overwrite_source = problem.overwrite_source || problem.in_place,
          .shares_graph = machine.shares_graph(),
          .links = links_of(machine, choices.transport),
          .arrays = {std::move(source)}};
}

Schedule lower(const Problem& problem, const Machine& machine, const Choices& choices, const std::vector<Phase>& phases,
               const std::vector<LocalTransform>& stages, Direction direction) {
  Schedule schedule = empty_schedule(problem, machine, choices, source_array(problem, phases, direction));
  schedule.direction = direction;
  Lowering lowering(problem, choices, std::move(schedule));
  lowering.transform(stages, direction);
  return lowering.finish(
      source_array(problem, phases, direction == Direction::forward ? Direction::backward : Direction::forward));
}

}  // namespace wefft
