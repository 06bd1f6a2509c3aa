#include "planner/lower/pipeline_lowering.hpp"

#include <algorithm>

#include "planner/lower/axis_body.hpp"
#include "planner/lower/halo_lowering.hpp"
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
    for (const PlacedPort& placed : outline_.ports) builder_.add_port({placed.port, placed.space, array_of(placed)});
    for (int dim : whole_.sliced_dims)
      builder_.add_port({slice_start_port(dim), Space::real, array_of({slice_start_port(dim)})});

    if (has_stage(problem_, Ghosts::add)) append_ghosts(Ghosts::add);
    for (int stage = 0; stage < count(problem_.pipeline);) {
      stage = is_operator(stage)    ? append_operators(stage)
              : is_transform(stage) ? append_transform_at(stage)
                                    : stage + 1;
    }
    if (const Index batch = problem_.batch * outline_.target_fields; batch > 0)
      builder_.move_to(callers(outline_.spaces.back(), batch));
    if (has_stage(problem_, Ghosts::fill)) append_ghosts(Ghosts::fill);
    builder_.end();
    builder_.schedule.result_scale = scale_;
    for (int node = 0, end = count(builder_.schedule.nodes); node < end; ++node) append_total_of(node);
    return std::move(builder_.schedule);
  }

 private:
  template <class Stage>
  const Stage* stage_at(int stage) const {
    return stage >= 0 && stage < count(problem_.pipeline) ? std::get_if<Stage>(&problem_.pipeline[stage]) : nullptr;
  }
  bool is_operator(int stage) const { return stage_at<Operator>(stage) != nullptr; }
  bool is_transform(int stage) const { return stage_at<Direction>(stage) != nullptr; }

  void append_ghosts(Ghosts action) { append_halo(builder_, problem_.halo.value_or(Halo{}), action, problem_, ranks_); }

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

  // Whether the operator reads a reduction that one of the stages from `first` up to its own makes.
  bool reads_reduction(int stage, int first) const {
    const auto is_read = [&](const Port& port) {
      return reduces_ranks(port.role) && contains(stage_at<Operator>(stage)->ports, port.name, &Port::name);
    };
    for (int earlier = first; earlier < stage; ++earlier) {
      if (is_operator(earlier) && std::ranges::any_of(stage_at<Operator>(earlier)->ports, is_read)) return true;
    }
    return false;
  }

  // Pointwise operators in one space share a kernel, unless one needs what another reduces. A line operator is alone.
  int append_operators(int first) {
    const auto joins = [&](int stage) {
      return !stage_at<Operator>(first)->line_axis && !stage_at<Operator>(stage)->line_axis &&
             outline_.spaces[stage] == outline_.spaces[first] && !reads_reduction(stage, first);
    };
    std::vector<std::shared_ptr<const Operator>> operators;
    int stage = first;
    for (; is_operator(stage) && (stage == first || joins(stage)); ++stage) {
      Operator user = *stage_at<Operator>(stage);
      // A field that names a state reads its own member's.
      for (Port& port : user.ports) {
        if (port.role == Role::field && outline_.port_named(port.name).port.role == Role::state)
          port.role = Role::batch_field;
      }
      operators.push_back(std::make_shared<const Operator>(std::move(user)));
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
    for (int own = stage; own < stage + count(apply.operators) && is_operator(own); ++own)
      apply.awaits_reduction = apply.awaits_reduction || reads_reduction(own, 0);
    const DistributedArray like = apply.frame.is_sphere || apply.inputs() == 0 ? callers(space, 1) : builder_.current();
    DistributedArray array = like.with_batch(problem_.batch * apply.fields_in_box())
                                 .dense(distribution_for(apply, stage, like.distribution), like.order);
    array.element = apply.element;
    if (apply.inputs() == 0) {
      builder_.continue_from(builder_.schedule.add({array, ValueKind::nothing}));
    } else {
      builder_.move_to(array);
    }
    array.shape.front() = problem_.batch * apply.outputs();
    builder_.apply(std::move(apply), array);
  }

  // Without a reason to move, operators run where a transform's kernel can take them.
  Distribution distribution_for(const Apply& apply, int stage, Distribution here) const {
    const std::vector<LocalTransform>& locals = transform_.locals;
    const bool starts_fields = stage == (has_stage(problem_, Ghosts::add) ? 1 : 0) || apply.inputs() == 0;
    const bool is_pinned = apply.frame.is_sphere || apply.has_port(pins_layout);
    if (is_pinned) {
      here = callers(apply.space, 1).distribution;
    } else if (starts_fields && !locals.empty() && is_transform(stage + count(apply.operators))) {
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
    if (is_row_of_doubles(port.role)) return on_each_rank({f64, false}, problem_.batch * row_length_of(port), ranks_);
    if (port.role == Role::parameter) return on_each_rank(element, 0, ranks_);
    if (port.role == Role::table) {
      const Index length =
          port.length > 0 ? port.length : shape_in(placed.space, problem_, Dimensions(problem_))[port.axis + 1];
      return on_each_rank(element, port.count * length, ranks_);
    }
    DistributedArray array = callers(placed.space, port.count * (is_field_of_members(port.role) ? problem_.batch : 1));
    array.element = element;
    // Rows are padded for a transform in place, which this array does not go through.
    if (placed.space == Space::real) {
      array.row_slack = 0;
      array.row_multiple = 1;
    }
    return array;
  }

  // The operators write a copy of their rank's shares for every rank. Once those are exchanged, the ranks are a batch.
  // One rank writes the ports at once, unless the kernel's other parts may still read what the last call left there.
  void append_total_of(int node) {
    Schedule& schedule = builder_.schedule;
    if (!schedule.nodes[node].has_operators()) return;
    std::vector<Port> reductions = schedule.nodes[node].in_body<Apply>()->ports();
    std::erase_if(reductions, [](const Port& port) { return !reduces_ranks(port.role); });
    const auto needs_total = [&](const Port& port) {
      return ranks_ > 1 || outline_.port_named(port.name).is_read_early;
    };
    if (std::ranges::none_of(reductions, needs_total)) return;

    Index numbers = 0;
    for (const Port& port : reductions) {
      numbers += problem_.batch * row_length_of(port);
      std::erase(schedule.nodes[node].outputs, schedule.operand_for(node, port));
    }
    const DistributedArray gathered_shares = on_each_rank({f64, false}, numbers, ranks_).with_batch(ranks_);
    DistributedArray copies = gathered_shares;
    std::swap(copies.distribution[0], copies.distribution[1]);
    builder_.continue_from(schedule.add({copies, ValueKind::shares}));
    schedule.nodes[node].outputs.push_back(builder_.current_value());
    builder_.move_to(gathered_shares);
    builder_.apply({.builtin = TotalOverRanks{std::move(reductions)}, .element = copies.element, .shape = copies.shape},
                   gathered_shares.with_batch(0));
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
