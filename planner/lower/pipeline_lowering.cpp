#include "planner/lower/pipeline_lowering.hpp"

#include <algorithm>

#include "planner/base/fail.hpp"
#include "planner/lower/axis_body.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "wefft/error.hpp"

namespace wefft {
namespace {

DistributedArray with_batch(DistributedArray array, Index batch) {
  array.shape.front() = batch;
  return array;
}

// A row of `length` elements on each rank.
DistributedArray on_each_rank(Element element, Index length, int ranks) {
  return {element, {1, ranks, length}, grid_distribution({ranks}, 3), natural_order(3)};
}

class PipelineLowering {
 public:
  PipelineLowering(const Problem& problem, const Problem& transform, const Machine& machine, const Choices& choices,
                   const std::vector<Phase>& phases, const std::vector<LocalTransform>& stages)
      : problem_(problem),
        transform_(transform),
        machine_(machine),
        choices_(choices),
        phases_(phases),
        stages_(stages),
        outline_(outline_of(problem)),
        dimensions_(transform),
        lowering_(transform, choices, empty_schedule(transform, machine, choices, source())) {}

  Schedule schedule() && {
    const std::vector<PipelineStage>& list = problem_.pipeline;
    for (int stage = 0; stage < count(list);) {
      if (const auto* direction = std::get_if<Direction>(&list[stage])) {
        // Each scaling needs an operator to ride on, and a round trip one to be joined by.
        if (stage > 0 && std::holds_alternative<Direction>(list[stage - 1])) add(identity(stage));
        lowering_.transform(stages_, *direction, stage++);
        scale_ = scale_factor(transform_, *direction);
      } else {
        const Apply apply = operators_from(stage);
        stage += count(apply.operators);
        add(apply);
      }
    }
    if (list.size() == 1 && std::holds_alternative<Direction>(list.front())) add(identity(1));

    const Index batch = problem_.batch * outline_.target_fields;
    Schedule schedule = batch == 0 ? lowering_.take() : lowering_.finish(callers(outline_.spaces.back(), batch));
    const auto last = std::find_if(schedule.operations.rbegin(), schedule.operations.rend(),
                                   [](const Operation& operation) { return find_node<Apply>(operation.body); });
    std::get<Apply>(last->body.front()).output_scale = scale_;
    add_ports(schedule);
    return schedule;
  }

 private:
  DistributedArray callers(Space space, Index batch) const {
    const Direction reader = space == Space::real ? Direction::forward : Direction::backward;
    return with_batch(source_array(transform_, phases_, reader), batch);
  }

  DistributedArray source() const { return callers(outline_.spaces.front(), problem_.batch * source_fields(problem_)); }

  const Extents& shape_in(Space space) const {
    return space == Space::spectral && !problem_.sphere ? dimensions_.spectrum : dimensions_.real_space;
  }

  Apply apply_at(int stage) const {
    const Space space = outline_.spaces[stage];
    Apply apply{.stage = stage, .space = space, .element = callers(space, 1).element};
    apply.is_sphere = space == Space::spectral && problem_.sphere;
    apply.shape = shape_in(space);
    apply.kinds = dimensions_.kinds;
    if (const std::optional<int> dim = dimensions_.real_dim) {
      apply.real_length = problem_.pad_in == PadIn::spectrum ? problem_.shape[*dim - 1] : dimensions_.lengths[*dim];
    }
    return apply;
  }

  Apply identity(int stage) const {
    const auto fields = static_cast<int>(lowering_.current().shape.front() / problem_.batch);
    Apply apply = apply_at(stage);
    apply.operators = {
        std::make_shared<const Operator>(Operator{.name = "scale", .inputs = fields, .outputs = fields})};
    return apply;
  }

  // A line operator, or all pointwise ones in a row.
  Apply operators_from(int first) const {
    Apply apply = apply_at(first);
    for (int stage = first; stage < count(problem_.pipeline); ++stage) {
      const auto* user = std::get_if<Operator>(&problem_.pipeline[stage]);
      if (user == nullptr || (stage > first && (user->line_axis || apply.whole_dim()))) break;
      apply.operators.push_back(std::make_shared<const Operator>(*user));
    }
    return apply;
  }

  // Without a reason to move, operators run where a transform's kernel can take them.
  Distribution distribution_for(const Apply& apply) const {
    Distribution here = lowering_.current().distribution;
    const bool is_pinned = apply.is_sphere || apply.has_port(pins_layout);
    const int next = apply.stage + count(apply.operators);
    if (is_pinned) {
      here = callers(apply.space, 1).distribution;
    } else if (apply.stage == 0 && !stages_.empty() && next < count(problem_.pipeline) &&
               std::holds_alternative<Direction>(problem_.pipeline[next])) {
      here = (apply.space == Space::real ? stages_.front() : stages_.back()).distribution;
    }
    const std::optional<int> dim = apply.whole_dim();
    if (!dim || here[*dim].parts == 1) return here;
    if (is_pinned) {
      fail<BadRequest>(
          "the operator '{}' takes lines along axis {} and has arrays in the layout of {} space, which splits that "
          "axis; {}",
          apply.operators.front()->name, *dim - 1, name_of(apply.space),
          apply.space == Space::real ? "choose a decomposition or boxes that do not"
                                     : "name it as whole_axis, in place of the output's boxes or distribution");
    }
    return gathered(transform_, choices_.grid, here, *dim);
  }

  void add(Apply apply) {
    const Index members = problem_.batch;
    const DistributedArray like = apply.is_sphere ? callers(apply.space, 1) : lowering_.current();
    DistributedArray array = with_batch(like, members * apply.inputs()).dense(distribution_for(apply), like.order);
    array.element = apply.element;
    lowering_.move_to(array, false);
    apply.input_scale = std::exchange(scale_, 1);
    array.shape.front() = members * apply.outputs();
    lowering_.append({OperationKind::kernel, {std::move(apply)}}, array);
  }

  DistributedArray array_of(const PlacedPort& placed) const {
    const Port& port = placed.port;
    const Element element{problem_.precision, port.type == PortType::complex};
    if (sums_points(port.role)) return on_each_rank({f64, false}, problem_.batch * parts_of(port), machine_.ranks);
    if (port.role == Role::table) {
      return on_each_rank(element, port.count * shape_in(placed.space)[port.axis + 1], machine_.ranks);
    }
    if (port.role == Role::parameter) return on_each_rank(element, 0, machine_.ranks);
    DistributedArray array = callers(placed.space, port.count * (port.role == Role::batch_field ? problem_.batch : 1));
    array.element = element;
    // Rows are padded for a transform in place, which this array does not go through.
    if (placed.space == Space::real) {
      array.row_slack = 0;
      array.row_multiple = 1;
    }
    return array;
  }

  void add_ports(Schedule& schedule) const {
    for (const PlacedPort& placed : outline_.ports)
      schedule.ports.push_back({placed.port, placed.space, array_of(placed)});
    const std::vector<PortArray> ports = schedule.ports;
    for (PortArray& port : schedule.ports) {
      if (port.port.role != Role::sum || machine_.ranks == 1) continue;
      port.total = count(schedule.totals);
      schedule.totals.push_back(total_of(port));
      schedule.totals.back().ports = ports;
    }
  }

  // Each rank has a copy of its own sums for every rank. Exchanged, the ranks are a batch, which is summed in order.
  Schedule total_of(const PortArray& port) const {
    DistributedArray shares = with_batch(port.array, machine_.ranks);
    std::swap(shares.distribution[0], shares.distribution[1]);
    const Problem exact{.shape = {1, 1}, .kind = Kind::none};
    Lowering lowering(exact, choices_, empty_schedule(exact, machine_, choices_, shares));
    lowering.move_to(with_batch(port.array, machine_.ranks), false);
    const Operator total{.name = "total",
                         .body = port.port.name + " += in[0];",
                         .outputs = 0,
                         .ports = {{port.port.name, Role::batch_sum}}};
    const Apply apply{
        .operators = {std::make_shared<const Operator>(total)}, .element = port.array.element, .shape = shares.shape};
    lowering.append({OperationKind::kernel, {apply}}, with_batch(port.array, 0));
    return lowering.take();
  }

  const Problem& problem_;
  const Problem& transform_;
  const Machine& machine_;
  const Choices& choices_;
  const std::vector<Phase>& phases_;
  const std::vector<LocalTransform>& stages_;
  Outline outline_;
  Dimensions dimensions_;
  Lowering lowering_;
  /// What the last transform has left to be multiplied by.
  double scale_ = 1;
};

}  // namespace

Schedule lower_pipeline(const Problem& problem, const Problem& transform, const Machine& machine,
                        const Choices& choices, const std::vector<Phase>& phases,
                        const std::vector<LocalTransform>& stages) {
  return PipelineLowering(problem, transform, machine, choices, phases, stages).schedule();
}

}  // namespace wefft
