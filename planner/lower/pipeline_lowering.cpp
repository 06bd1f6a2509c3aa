#include "planner/lower/pipeline_lowering.hpp"

#include <algorithm>

#include "planner/lower/axis_body.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

const Extents& shape_in(Space space, const Problem& problem, const Dimensions& dimensions) {
  return space == Space::spectral && !problem.sphere ? dimensions.spectrum : dimensions.real_space;
}

class PipelineLowering {
 public:
  PipelineLowering(const Problem& problem, const SettledTransform& transform, const Machine& machine,
                   const Choices& choices, const std::optional<SliceOf>& slice)
      : problem_(problem),
        transform_(transform),
        route_(transform.route),
        ranks_(machine.ranks),
        grid_(choices.grid),
        whole_(slice.value_or(SliceOf{problem, route_.fold})),
        outline_(outline_of(problem)),
        builder_(problem, machine, choices.transport, Direction::forward,
                 callers(outline_.spaces.front(), problem.batch * source_fields(problem))) {}

  Schedule schedule() && {
    std::vector<int> sums;
    for (const PlacedPort& placed : outline_.ports) {
      const int value = builder_.add_port({placed.port, placed.space, array_of(placed)});
      if (placed.port.role == Role::sum && ranks_ > 1) sums.push_back(value);
    }
    for (int dim : whole_.sliced_dims)
      builder_.add_port({slice_start_port(dim), Space::real, array_of({slice_start_port(dim)})});

    for (int stage = 0; stage < count(problem_.pipeline);) {
      stage = is_operator(stage) ? append_operators(stage) : append_transform_at(stage);
    }
    const Index batch = problem_.batch * outline_.target_fields;
    builder_.end(batch == 0 ? std::nullopt : std::optional(callers(outline_.spaces.back(), batch)));
    builder_.schedule.result_scale = scale_;
    for (int sum : sums) append_total(sum);
    return std::move(builder_.schedule);
  }

 private:
  bool is_operator(int stage) const {
    return stage >= 0 && stage < count(problem_.pipeline) && std::holds_alternative<Operator>(problem_.pipeline[stage]);
  }
  bool is_transform(int stage) const { return stage >= 0 && stage < count(problem_.pipeline) && !is_operator(stage); }

  DistributedArray callers(Space space, Index batch) const {
    return route_.array_read_by(space == Space::real ? Direction::forward : Direction::backward).with_batch(batch);
  }

  Frame frame_in(Space space) const {
    const Problem& whole = whole_.whole;
    const Dimensions dimensions(whole);
    Frame frame{shape_in(space, whole, dimensions),       dimensions.kinds, 0,
                space == Space::spectral && whole.sphere, whole_.fold,      whole_.sliced_dims};
    if (const std::optional<int> dim = dimensions.real_dim) {
      frame.real_length = whole.pad_in == PadIn::spectrum ? whole.shape[*dim - 1] : dimensions.lengths[*dim];
      // A Nyquist mode that is kept has a mirror image, as the last mode of an odd line has.
      if (whole.nyquist == Nyquist::keep && frame.real_length < dimensions.lengths[*dim]) frame.real_length |= 1;
    }
    return frame;
  }

  // This function and `append_operators` return the next stage.
  int append_transform_at(int stage) {
    const auto direction = std::get<Direction>(problem_.pipeline[stage]);
    // The two halves of a round trip become one kernel around an operator that changes nothing.
    if (is_transform(stage - 1)) {
      const auto fields = static_cast<int>(builder_.current().shape.front() / problem_.batch);
      append_apply({std::make_shared<const Operator>(Operator{.name = "scale", .inputs = fields, .outputs = fields})},
                   stage);
    }
    const int beside_spectrum = direction == Direction::forward ? stage + 1 : stage - 1;
    append_transform(builder_, transform_, direction,
                     {stage, frame_in(Space::real), is_operator(beside_spectrum) || is_transform(beside_spectrum)});
    scale_ = scale_factor(route_.transform, direction);
    return stage + 1;
  }

  // A line operator is alone, and pointwise ones go together.
  int append_operators(int first) {
    std::vector<std::shared_ptr<const Operator>> operators;
    int stage = first;
    for (; is_operator(stage); ++stage) {
      const auto& user = std::get<Operator>(problem_.pipeline[stage]);
      if (stage > first && (user.line_axis || operators.front()->line_axis)) break;
      operators.push_back(std::make_shared<const Operator>(user));
    }
    append_apply(std::move(operators), first);
    return stage;
  }

  void append_apply(std::vector<std::shared_ptr<const Operator>> operators, int stage) {
    const Space space = outline_.spaces[stage];
    Apply apply{.operators = std::move(operators),
                .space = space,
                .element = callers(space, 1).element,
                .shape = shape_in(space, problem_, route_.dimensions),
                .frame = frame_in(space),
                .input_scale = std::exchange(scale_, 1)};
    const DistributedArray like = apply.frame.is_sphere ? callers(space, 1) : builder_.current();
    DistributedArray array =
        like.with_batch(problem_.batch * apply.inputs()).dense(distribution_for(apply, stage), like.order);
    array.element = apply.element;
    builder_.move_to(array);
    array.shape.front() = problem_.batch * apply.outputs();
    builder_.apply(std::move(apply), array);
  }

  // Without a reason to move, operators run where a transform's kernel can take them.
  Distribution distribution_for(const Apply& apply, int stage) const {
    const std::vector<LocalTransform>& locals = transform_.locals;
    Distribution here = builder_.current().distribution;
    const bool is_pinned = apply.frame.is_sphere || apply.has_port(pins_layout);
    if (is_pinned) {
      here = callers(apply.space, 1).distribution;
    } else if (stage == 0 && !locals.empty() && is_transform(count(apply.operators))) {
      here = (apply.space == Space::real ? locals.front() : locals.back()).distribution;
    }
    const std::optional<int> dim = apply.whole_dim();
    if (!dim || here[*dim].parts == 1) return here;
    if (is_pinned) {
      fail<BadRequest>(
          "the operator '{}' takes lines along axis {} and has arrays in the layout of {} space, which splits that "
          "axis; {}",
          apply.name(), *dim - 1, name_of(apply.space),
          apply.space == Space::real ? "choose a decomposition or boxes that do not"
                                     : "name it as whole_axis, in place of the output's boxes or distribution");
    }
    return gathered(route_.transform, grid_, here, *dim);
  }

  DistributedArray array_of(const PlacedPort& placed) const {
    const Port& port = placed.port;
    const Element element{problem_.precision, port.type == PortType::complex};
    if (sums_points(port.role)) return on_each_rank({f64, false}, problem_.batch * parts_of(port), ranks_);
    if (port.role == Role::parameter) return on_each_rank(element, 0, ranks_);
    if (port.role == Role::table) {
      const Index length = shape_in(placed.space, problem_, Dimensions(problem_))[port.axis + 1];
      return on_each_rank(element, port.count * length, ranks_);
    }
    DistributedArray array = callers(placed.space, port.count * (port.role == Role::batch_field ? problem_.batch : 1));
    array.element = element;
    // Rows are padded for a transform in place, which this array does not go through.
    if (placed.space == Space::real) {
      array.row_slack = 0;
      array.row_multiple = 1;
    }
    return array;
  }

  // The operators write a copy of their rank's share for every rank. Once those are exchanged, the ranks are a batch.
  void append_total(int sum) {
    Schedule& schedule = builder_.schedule;
    const GlobalValue total = schedule.values[sum];
    DistributedArray copies = total.array.with_batch(ranks_);
    std::swap(copies.distribution[0], copies.distribution[1]);
    const int shares = schedule.add({.array = copies, .kind = ValueKind::shares, .port = total.port});
    std::ranges::replace(schedule.nodes[schedule.producer(sum)].outputs, sum, shares);
    builder_.continue_from(shares);
    builder_.move_to(total.array.with_batch(ranks_));
    builder_.apply({.builtin = SumOverRanks{schedule.ports[total.port].port.name},
                    .element = copies.element,
                    .shape = copies.shape},
                   total.array.with_batch(0));
  }

  const Problem& problem_;
  const SettledTransform& transform_;
  const Route& route_;
  int ranks_;
  const std::vector<int>& grid_;
  SliceOf whole_;
  Outline outline_;
  ScheduleBuilder builder_;
  /// The factor that the last transform's result still needs.
  double scale_ = 1;
};

}  // namespace

Schedule lower_pipeline(const Problem& problem, const SettledTransform& transform, const Machine& machine,
                        const Choices& choices, const std::optional<SliceOf>& slice) {
  return PipelineLowering(problem, transform, machine, choices, slice).schedule();
}

}  // namespace wefft
