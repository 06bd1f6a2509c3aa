#include "planner/lower/four_step_lowering.hpp"

#include "planner/lower/folding.hpp"

namespace wefft {
namespace {

class FourStepLowering {
 public:
  FourStepLowering(const Problem& problem, const Problem& folded, const Choices& choices,
                   const std::vector<LocalTransform>& stages, Schedule schedule)
      : fold_{folded.shape.front(), folded.shape.back()},
        dimensions_(folded_dimensions(problem, folded)),
        columns_(stages.front()),
        rows_(stages.back()),
        lowering_(folded, dimensions_, choices, std::move(schedule)) {}

  // The first kernel turns and the second has the twiddle, so on one rank the second works in the result.
  Schedule forward(const DistributedArray& result) {
    if (is_real()) {
      move_to(columns_.distribution, columns_.order);
      convert(dimensions_.output_element);
    }
    lowering_.run(columns_, columns_.order, Direction::forward);
    move_to(rows_.distribution, rows_.order);
    apply(four_step_twiddle(fold_, Direction::forward, is_real()));
    lowering_.run(rows_, rows_.order, Direction::forward);
    return lowering_.finish(result);
  }

  Schedule backward(const DistributedArray& result) {
    const bool turns = columns_.engine == Engine::generated && rows_.engine == Engine::generated;
    const Order& loaded_order = turns ? rows_.order : columns_.order;
    if (is_real()) {
      move_to(rows_.distribution, rows_.order);
      apply(mirror_weights(fold_));
    }
    lowering_.run(rows_, rows_.order, Direction::backward);
    // A kernel has operators on one side of its transform only.
    if (is_real()) move_to(columns_.distribution, loaded_order);
    apply(four_step_twiddle(fold_, Direction::backward, is_real()));
    lowering_.run(columns_, loaded_order, Direction::backward);
    if (is_real()) convert(dimensions_.input_element);
    return lowering_.finish(result);
  }

 private:
  bool is_real() const { return !dimensions_.input_element.is_complex; }

  void move_to(const Distribution& distribution, const Order& order) {
    lowering_.move_to(lowering_.current().dense(distribution, order), false);
  }

  void convert(Element element) {
    DistributedArray array = lowering_.current();
    array.element = element;
    lowering_.append({}, array.dense(array.distribution, array.order));
  }

  void apply(Operator user) {
    const DistributedArray array = lowering_.current();
    const Apply node{.operators = {std::make_shared<const Operator>(std::move(user))},
                     .element = array.element,
                     .shape = array.shape,
                     .kinds = dimensions_.kinds};
    lowering_.append({OperationKind::kernel, {node}}, array);
  }

  Fold fold_;
  Dimensions dimensions_;
  /// The stages that transform them.
  const LocalTransform& columns_;
  const LocalTransform& rows_;
  Lowering lowering_;
};

}  // namespace

Schedule lower_four_steps(const Problem& problem, const Problem& folded, const Machine& machine, const Choices& choices,
                          const std::vector<LocalTransform>& stages, Direction direction) {
  const DistributedArray input = folded_array(problem, folded, machine.ranks, Direction::forward);
  const DistributedArray output = folded_array(problem, folded, machine.ranks, Direction::backward);
  const bool forward = direction == Direction::forward;
  Schedule schedule = empty_schedule(folded, machine, choices, forward ? input : output);
  schedule.direction = direction;
  FourStepLowering lowering(problem, folded, choices, stages, std::move(schedule));
  return forward ? lowering.forward(output) : lowering.backward(input);
}

}  // namespace wefft
