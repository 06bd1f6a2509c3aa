#include "planner/streaming/streaming_lowering.hpp"

#include <algorithm>

#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

// Lays a folded array over a line of so many points, which has these strides between members and between points.
DistributedArray over_line(DistributedArray array, Fold fold, Index points, const Extents& line_strides) {
  const bool is_spectral = Fold::holds_spectrum(array.order);
  const Index step = line_strides.back();
  Extents strides{line_strides.front(), is_spectral ? step : step * fold.columns,
                  is_spectral ? step * fold.rows : step};
  strides.resize(array.shape.size(), 1);
  array.own_strides = std::make_shared<const std::vector<Extents>>(1, strides);
  array.shape[Fold::kColumnDim] = ceil_div(points, fold.rows);
  if (points < fold.length()) array.missing = fold.missing_modes(array.shape);
  return array;
}

// The fold of a real line has a whole spectrum and no padded rows, unlike the caller's arrays.
DistributedArray as_given(const DistributedArray& streamed, const DistributedArray& given, std::optional<Fold> fold) {
  return fold && fold->is_real ? over_line(streamed, *fold, given.shape.back(), given.strides_of(0)) : streamed;
}

DistributedArray spread(DistributedArray array, int gpus) {
  const auto long_enough = std::ranges::find_if(array.order, [&](int dim) { return array.shape[dim] >= 2 * gpus; });
  if (gpus > 1) array.distribution[long_enough != array.order.end() ? *long_enough : array.order.front()] = {gpus, 1};
  return array;
}

// `per_member` is what the array has along dimension 0 for each member of the batch, or 0 if the batch shares it.
GlobalValue slices_of(const DistributedArray& array, const Order& order, Index per_member) {
  GlobalValue slices{.array = array.dense(array.distribution, order), .grain = Extents(array.shape.size(), 1)};
  slices.grain.front() = per_member;
  return slices;
}

class StreamingLowering {
 public:
  StreamingLowering(const CallersArrays& callers, int gpus)
      : callers_(callers),
        schedule_{.direction = callers.given.direction,
                  .in_place = callers.given.in_place,
                  .may_overwrite_source = callers.given.may_overwrite_source,
                  .gpus = gpus,
                  .ports = callers.streamed.ports,
                  .values = {{callers.source(), ValueKind::source, true}}} {
    for (int port = 0; port < count(schedule_.ports); ++port)
      schedule_.add({callers.port(port), ValueKind::port, true, port});
  }

  Schedule lower(const std::vector<SlicedRound>& rounds, bool held) && {
    int current = Schedule::kSource;
    for (int index = 0; index < count(rounds); ++index) {
      const SlicedRound& round = rounds[index];
      const int next =
          schedule_.add(index + 1 == count(rounds) ? GlobalValue{callers_.target(), ValueKind::result, true}
                        : held                     ? GlobalValue{spread(round.to, schedule_.gpus)}
                                                   : GlobalValue{round.to, ValueKind::temporary, true});
      add_round(round, index, std::exchange(current, next), next);
    }
    schedule_.result = current;
    return std::move(schedule_);
  }

 private:
  void add_round(const SlicedRound& round, int index, int from, int to) {
    Node upload{.work = TransferNode{true}, .split = round.split};
    Node download{.work = TransferNode{false}, .split = round.split};
    download.split.alive = 0;
    const auto add_operand = [&](int whole, GlobalValue slices, bool is_output) {
      (is_output ? download.outputs : upload.inputs).push_back(whole);
      (is_output ? download.inputs : upload.outputs).push_back(schedule_.add(std::move(slices)));
    };
    // A slice has the order that its plan expects. The caller's strides can give others, such as a batch in the middle.
    const Schedule& planned = round.plans.front().schedule(round.direction);
    const Index members = round.problem.batch;
    add_operand(from, slices_of(round.from, planned.source().order, round.from.shape.front() / members), false);
    add_operand(to, slices_of(round.to, planned.target().order, round.to.shape.front() / members), true);
    for (const auto& [port, space, array] : planned.ports) {
      if (port.role == Role::parameter) continue;
      const int number = schedule_.port_named(port.name);
      add_operand(1 + number, slices_of_port(number, array.order, round), is_written(port.role));
    }
    Node plan{SliceNode{index, round.extents()}, upload.outputs, download.inputs, round.split};
    plan.outputs.push_back(
        schedule_.add({on_each_rank({.is_short = true}, round.work_bytes / 2, 1), ValueKind::work_area}));
    schedule_.nodes.insert(schedule_.nodes.end(), {upload, plan, download});
  }

  // Tables and sums get the dimensions of the round, so that its split cuts them too.
  GlobalValue slices_of_port(int number, const Order& order, const SlicedRound& round) {
    const auto& [port, space, array] = callers_.streamed.ports[number];
    if (is_field(port.role)) return slices_of(array, order, port.role == Role::batch_field ? port.count : 0);
    const int dims = count(round.extents());
    DistributedArray& whole = schedule_.values[1 + number].array;
    whole = {array.element, Extents(dims, 1), Distribution(dims), natural_order(dims)};
    if (port.role == Role::table) {
      whole.shape.front() = port.count;
      whole.shape[port.axis + 1] = array.size(0) / port.count;
      GlobalValue slices{.array = whole, .grain = Extents(dims)};
      slices.grain[port.axis + 1] = 1;
      return slices;
    }
    for (int dim = 1; dim < dims; ++dim) whole.shape[dim] = round.split.parts_along(dim);
    whole.shape.front() = array.size(0);
    std::rotate(whole.order.begin(), whole.order.begin() + 1, whole.order.end());
    return slices_of(whole, whole.order, parts_of(port));
  }

  const CallersArrays& callers_;
  /// Its ports are the values that follow the source.
  Schedule schedule_;
};

}  // namespace

DistributedArray CallersArrays::source() const { return as_given(streamed.source(), given.source(), fold); }

DistributedArray CallersArrays::target() const { return as_given(streamed.target(), given.target(), fold); }

DistributedArray CallersArrays::port(int number) const {
  const auto& [port, space, array] = given.ports[number];
  const DistributedArray& own = streamed.ports[number].array;
  if (is_field(port.role)) return as_given(own, array, fold);
  if (port.role != Role::table || !fold) return own;
  // A line's table is a field of its fold, but it is never interleaved.
  const Index points = array.size(0) / port.count;
  return over_line(own, *fold, points, {points, 1});
}

Schedule lower_rounds(const CallersArrays& callers, const std::vector<SlicedRound>& rounds, int gpus, bool held) {
  return StreamingLowering(callers, gpus).lower(rounds, held);
}

}  // namespace wefft
