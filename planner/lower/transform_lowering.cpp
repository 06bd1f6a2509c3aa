#include "planner/lower/transform_lowering.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/ir/library_layout.hpp"
#include "planner/lower/axis_body.hpp"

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

// Removes an end that only weighs two modes of a half spectrum, since that needs no sweep. Returns their weight.
double take_weight(AxisBody& body) {
  const auto take = [](auto& end) {
    return end && end->only_weighs() ? std::exchange(end, {}).value().first_weight : 1;
  };
  return take(body.prologue) * take(body.epilogue);
}

class TransformLowering {
 public:
  TransformLowering(ScheduleBuilder& builder, const SettledTransform& transform, Direction direction,
                    const TransformPlace& place)
      : builder_(builder),
        transform_(transform),
        dimensions_(transform.route.dimensions),
        direction_(direction),
        forward_(direction == Direction::forward),
        place_(place) {}

  void run() {
    std::vector<LocalTransform> locals = transform_.locals;
    if (!forward_) std::ranges::reverse(locals);
    for (int index = 0; index < count(locals); ++index) {
      const LocalTransform& local = locals[index];
      // An order is that of the array on the side of real space, so that both directions turn in one kernel.
      const bool follows_kernel =
          !forward_ && index > 0 && local.engine == Engine::generated && locals[index - 1].engine == Engine::generated;
      const Order& loaded_order = locals[follows_kernel ? index - 1 : index].order;
      if (place_.frame.fold) before_folded(local, loaded_order);
      append_local(local, loaded_order);
      if (place_.frame.fold) after_folded(local);
    }
  }

 private:
  const DistributedArray& current() const { return builder_.current(); }

  void append_local(const LocalTransform& local, const Order& loaded_order) {
    const bool by_library = local.engine == Engine::cufft;
    const int dim = local.dims.back();
    const bool is_real_line = !current().element.is_complex;
    // cuFFT has real transforms only along rows.
    const LineNumbers real_numbers =
        by_library && !runs_along_rows(local, dimensions_) ? LineNumbers::real_by_complex_dft : LineNumbers::real;
    const LineNumbers numbers = is_real_line ? real_numbers : LineNumbers::complex;
    AxisBody body = axis_body(dimensions_, transform_.route.transform, dim, direction_, numbers, local.selection);
    if (body.transform) body.transform->stage = place_.stage;
    if (weighs_columns() && !is_slice() && dim == Fold::kColumnDim) weigh_ends_of_fold(body);
    const double weight = by_library && dim == dimensions_.real_dim ? take_weight(body) : 1;
    builder_.move_to(array_for(local, current(), loaded_order), by_library && !body.prologue);

    DistributedArray result = current();
    if (body.prologue) resize(result, *body.prologue);
    if (body.transform) resize(result, dim, {body.transform->stored_length()});
    if (body.epilogue) resize(result, *body.epilogue);
    // A real axis of one point is only this change of type, which the maps make.
    if (dim == dimensions_.real_dim) result.element.is_complex = is_real_line;
    result = array_for(local, result, local.order);
    if (by_library) return append_library(local, body, weight, result);
    builder_.append(KernelNode{body.nodes()}, std::move(result));
  }

  void append_library(const LocalTransform& local, const AxisBody& body, double weight,
                      const DistributedArray& result) {
    const Transform& last = *body.transform;
    const bool forward = last.direction == Direction::forward;
    DistributedArray between = current();
    between.element.is_complex = !last.is_real || !forward;
    if (body.prologue) {
      resize(between, *body.prologue);
      builder_.append(KernelNode{{*body.prologue}}, between = array_for(local, between, local.order));
    }
    const KernelNode symmetrize{{Symmetrize{local.dims, last.length, weight}}};
    if (last.dim == dimensions_.real_dim && !forward) builder_.append(symmetrize, current());
    LibraryNode library;
    for (int dim : local.dims)
      library.transforms.push_back(dim == last.dim ? last
                                                   : Transform{dim, dimensions_.lengths[dim], false, last.direction});
    between.element.is_complex = !last.is_real || forward;
    between.shape[last.dim] = last.stored_length();
    const DistributedArray& stored = body.epilogue ? between : result;
    if (!library_batching(current(), library.transforms, stored)) {
      fail<BadRequest>("cuFFT cannot transform axis {} in the order that the choices give; put its axes first or last",
                       local.dims.front() - 1);
    }
    builder_.append(std::move(library), stored);
    if (forward && weight != 1) builder_.append(symmetrize, current());
    if (body.epilogue) builder_.append(KernelNode{{*body.epilogue}}, result);
  }

  DistributedArray array_for(const LocalTransform& local, const DistributedArray& like, const Order& order) const {
    DistributedArray array = like.dense(local.distribution, order);
    if (!array.capacities.empty()) {
      // A dimension that a selection has left with one point must not be the one whose rows are aligned.
      std::stable_partition(array.order.begin(), array.order.end(),
                            [&](int dim) { return array.shape[dim] == 1 && array.capacities[dim] == 0; });
    }
    if (local.engine == Engine::generated) array.align_rows(transform_.row_alignment);
    return array;
  }

  // A kernel has operators on one side of its transform only. If the twiddle joins the rows' transform, on one rank
  // that kernel can work in the result. A slice has the twiddle in the round of the columns' transform.
  int twiddle_dim() const {
    const bool rows_are_taken = place_.meets_operators || (place_.frame.fold->is_real && !forward_);
    return rows_are_taken || is_slice() ? Fold::kRowDim : Fold::kColumnDim;
  }
  bool is_adjoint() const { return transform_.route.transform.adjoint; }
  bool is_slice() const { return !transform_.route.fold; }
  bool counts_modes_twice() const { return place_.frame.fold->is_real && forward_ == is_adjoint(); }
  bool weighs_columns() const { return place_.frame.fold && forward_ && counts_modes_twice(); }
  Twiddle twiddle(int dim) const { return {direction_, dim, counts_modes_twice() ? 2 : 1}; }
  MirrorWeights mirror_weights() const { return {counts_modes_twice() ? 0.5 : 1}; }

  // Unlike an operator, an epilogue can join a transform in factors. But it cannot tell where a slice lies.
  void weigh_ends_of_fold(AxisBody& body) const {
    const Fold& fold = place_.frame.fold.value();
    const Index all = fold.columns;
    Epilogue end = body.epilogue.value_or(
        Epilogue{{.dim = Fold::kColumnDim, .dft_length = all, .points = all, .stored = all, .head = all}});
    const Index middle = fold.length() / 2;
    end.first_weight = mirror_weights().at_ends;
    end.last_weight = fold.length() % 2 == 0 ? end.first_weight : 1;
    end.last = middle / fold.rows;
    end.weighted_rows = {0, middle % fold.rows};
    body.epilogue = end;
  }

  int first_folded_dim() const { return forward_ ? Fold::kRowDim : Fold::kColumnDim; }

  void before_folded(const LocalTransform& local, const Order& loaded_order) {
    const int dim = local.dims.back();
    const auto move_here = [&] { builder_.move_to(current().dense(local.distribution, loaded_order)); };
    if (dim == twiddle_dim() && dim != first_folded_dim()) {
      move_here();
      append_builtin(twiddle(dim));
    } else if (dim == Fold::kRowDim && !current().element.is_complex) {
      move_here();
      convert_to(dimensions_.output_element);
    } else if (dim == Fold::kColumnDim && place_.frame.fold->is_real && !forward_) {
      if (place_.meets_operators) {
        std::get<Apply>(builder_.schedule.nodes.back().as<KernelNode>()->body.front()).builtin = mirror_weights();
      } else {
        move_here();
        append_builtin(mirror_weights());
      }
    }
  }

  void after_folded(const LocalTransform& local) {
    const int dim = local.dims.back();
    if (dim == twiddle_dim() && dim == first_folded_dim()) append_builtin(twiddle(dim));
    if (dim == Fold::kColumnDim && weighs_columns() && is_slice()) append_builtin(mirror_weights());
    if (dim == Fold::kRowDim && !forward_ && transform_.route.fold && transform_.route.fold->is_real)
      convert_to(dimensions_.input_element);
  }

  void convert_to(Element element) {
    DistributedArray array = current().dense(current().distribution, current().order);
    array.element = element;
    builder_.move_to(array);
  }

  void append_builtin(const Builtin& builtin) {
    builder_.apply({.builtin = builtin, .element = current().element, .shape = current().shape, .frame = place_.frame},
                   current());
  }

  ScheduleBuilder& builder_;
  const SettledTransform& transform_;
  const Dimensions& dimensions_;
  Direction direction_;
  bool forward_;
  const TransformPlace& place_;
};

}  // namespace

void append_transform(ScheduleBuilder& builder, const SettledTransform& transform, Direction direction,
                      const TransformPlace& place) {
  TransformLowering(builder, transform, direction, place).run();
}

Schedule lower_transform(const SettledTransform& transform, const Machine& machine, Transport transport,
                         Direction direction) {
  const Route& route = transform.route;
  ScheduleBuilder builder(route.transform, machine, transport, direction, route.array_read_by(direction));
  if (DistributedArray wide = builder.current(); wide.element.wire != Wire::full) {
    wide.element = wide.element.widened();
    builder.move_to(wide.dense(wide.distribution, wide.order));
  }
  append_transform(builder, transform, direction, {.frame = {.fold = route.fold}});
  builder.end(route.array_read_by(opposite(direction)));
  builder.schedule.result_scale = scale_factor(route.transform, direction);
  return std::move(builder.schedule);
}

}  // namespace wefft
