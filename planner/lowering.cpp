#include "planner/lowering.hpp"

#include <algorithm>
#include <cmath>

#include "planner/storage.hpp"

namespace wefft {
namespace {

constexpr int kMostLibraryDims = 3;

bool contains(const std::vector<int>& dims, int dim) { return std::find(dims.begin(), dims.end(), dim) != dims.end(); }

// Whether only dimensions of one point come between two places of an order.
bool is_trivial(Order::const_iterator first, Order::const_iterator last, const Extents& shape) {
  return std::all_of(first, last, [&](int dim) { return shape[dim] == 1; });
}

Order::const_iterator place_of(int dim, const Order& order) { return std::find(order.begin(), order.end(), dim); }

// The library batches over one run of dimensions, so its own go to one end. In front, the rows stay as they are and
// received messages are already in place.
Order library_order(const Stage& stage, const Dimensions& dimensions) {
  Order order = stage.order;
  const bool has_rows = is_trivial(place_of(stage.dims.back(), order) + 1, order.end(), dimensions.lengths);
  const bool in_front = !has_rows && stage.dims.back() != dimensions.real_dim;
  std::stable_partition(order.begin(), order.end(), [&](int dim) { return contains(stage.dims, dim) == in_front; });
  return order;
}

// The stages keep the input's order up to the first that transforms the fastest dimension of either side. Its kernel
// has whole lines, so it can read along them and write across them, or the reverse.
void set_orders(std::vector<Stage>& stages, const Problem& problem, const Dimensions& dimensions) {
  const int axes = count(problem.shape);
  const Order input = order_of(problem.input, axes);
  const Order output = problem.sphere ? input : order_of(problem.output, axes);
  bool has_turned = false;
  for (Stage& stage : stages) {
    stage.order = has_turned ? output : input;
    has_turned = has_turned || contains(stage.dims, input.back()) || contains(stage.dims, output.back());
  }
  for (Stage& stage : stages) {
    if (stage.engine != Engine::cufft) continue;
    // The library takes its dimensions in the order in which it was given them.
    if (stage.dims.size() > 1) stage.order = input;
    stage.order = library_order(stage, dimensions);
  }
}

class Lowering {
 public:
  Lowering(const Problem& problem, const Choices& choices, Schedule schedule)
      : dimensions_(problem), wire_(problem.wire), choices_(choices), schedule_(std::move(schedule)) {}

  void run(const Stage& stage) {
    move_to(stage_array(current().element, current().shape, stage), stage.engine == Engine::cufft);

    const bool forward = schedule_.direction == Direction::forward;
    const bool is_real = stage.dims.back() == dimensions_.real_dim;
    Body transforms;
    for (int dim : stage.dims) {
      // A real axis of one point is only a change of type, which the maps make.
      const Index length = dimensions_.real_space[dim];
      if (length > 1) transforms.emplace_back(Transform{dim, length, dim == dimensions_.real_dim, schedule_.direction});
    }
    const bool by_library = stage.engine == Engine::cufft;
    if (by_library && is_real && !forward) {
      append({OperationKind::kernel, {Symmetrize{stage.dims, dimensions_.real_space[stage.dims.back()]}}}, current());
    }
    Element element = current().element;
    Extents shape = current().shape;
    if (is_real) {
      element.is_complex = forward;
      shape = forward ? dimensions_.spectrum : dimensions_.real_space;
    }
    append({by_library ? OperationKind::library : OperationKind::kernel, transforms},
           stage_array(element, shape, stage));
  }

  Schedule finish(const DistributedArray& result) {
    move_to(result, false);
    return std::move(schedule_);
  }

 private:
  const DistributedArray& current() const { return schedule_.arrays.back(); }

  void append(Operation operation, DistributedArray result) {
    schedule_.operations.push_back(std::move(operation));
    schedule_.arrays.push_back(std::move(result));
  }

  DistributedArray stage_array(Element element, const Extents& shape, const Stage& stage) const {
    DistributedArray array{element, shape, stage.distribution, stage.order};
    const Index multiple = std::max<Index>(1, choices_.row_alignment.value_or(1) / element.bytes());
    const Bound row = array.extent_bound(array.order.back());
    // Short rows stay dense, since padding would be most of them.
    if (stage.engine == Engine::generated && row.most >= 2 * multiple && row.divisor % multiple != 0) {
      array.row_multiple = multiple;
    }
    return array;
  }

  void move_to(const DistributedArray& next, bool for_library) {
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
      sent.element = received.element = from.element.narrowed(wire_);
      append({}, std::move(sent));
      append({OperationKind::exchange}, std::move(received));
    }
    append({}, next);
  }

  Dimensions dimensions_;
  Wire wire_;
  const Choices& choices_;
  Schedule schedule_;
};

}  // namespace

std::vector<Stage> make_stages(const Problem& problem, const std::vector<Stop>& stops,
                               const std::vector<Engine>& engines) {
  const Dimensions dimensions(problem);
  const Extents& shape = dimensions.lengths;
  const Order order = order_of(problem.input, count(problem.shape));
  std::vector<Stage> stages;
  for (const Stop& stop : stops) {
    const int first = count(stages);
    for (int dim : stop.dims) {
      if (shape[dim] == 1 && dim != dimensions.real_dim) continue;
      const Engine engine = shape[dim] == 1 ? Engine::generated : engines[dim - 1];
      const auto is_next_slower = [&](int faster) {
        return place_of(dim, order) < place_of(faster, order) &&
               is_trivial(place_of(dim, order) + 1, place_of(faster, order), shape);
      };
      const bool joins = engine == Engine::cufft && count(stages) > first && stages.back().engine == Engine::cufft &&
                         count(stages.back().dims) < kMostLibraryDims && is_next_slower(stages.back().dims.front());
      if (!joins) stages.push_back({stop.distribution, {}, engine});
      stages.back().dims.insert(stages.back().dims.begin(), dim);
    }
  }
  set_orders(stages, problem, dimensions);
  return stages;
}

DistributedArray source_array(const Problem& problem, const std::vector<Stop>& stops, Direction direction) {
  const Dimensions dimensions(problem);
  if (direction == Direction::backward) {
    return callers_array(problem.output, dimensions.output_element, dimensions.spectrum, stops.back().distribution);
  }
  DistributedArray input =
      callers_array(problem.input, dimensions.input_element, dimensions.real_space, stops.front().distribution);
  const bool gives_strides = std::any_of(problem.input.blocks.begin(), problem.input.blocks.end(),
                                         [](const Block& block) { return !block.strides.empty(); });
  if (problem.in_place && dimensions.real_dim == input.order.back() && !input.has_gaps() && !gives_strides) {
    input.row_slack = 1;
    input.row_multiple = 2;
  }
  return input;
}

Schedule lower(const Problem& problem, const Machine& machine, const Choices& choices, const std::vector<Stop>& stops,
               std::vector<Stage> stages, Direction direction) {
  const bool forward = direction == Direction::forward;
  Lowering lowering(problem, choices,
                    {.direction = direction,
                     .in_place = problem.in_place,
                     .may_overwrite_source = problem.overwrite_source || problem.in_place,
                     .shares_graph = machine.shares_graph(),
                     .links = links_of(machine, choices.transport),
                     .arrays = {source_array(problem, stops, direction)}});
  if (!forward) std::reverse(stages.begin(), stages.end());
  for (const Stage& stage : stages) lowering.run(stage);
  return lowering.finish(source_array(problem, stops, forward ? Direction::backward : Direction::forward));
}

double scale_factor(const Problem& problem, Direction direction) {
  const Dimensions dimensions(problem);
  long double points = 1;
  for (int dim = 0; dim < count(dimensions.kinds); ++dim) {
    if (dimensions.kinds[dim] != Kind::none) points *= static_cast<long double>(dimensions.real_space[dim]);
  }
  if (problem.norm == Norm::ortho) return static_cast<double>(1 / std::sqrt(points));
  const Norm scaled = direction == Direction::forward ? Norm::forward : Norm::backward;
  return problem.norm == scaled ? static_cast<double>(1 / points) : 1;
}

}  // namespace wefft
