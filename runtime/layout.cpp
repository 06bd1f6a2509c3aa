#include "wefft/layout.hpp"

#include <algorithm>
#include <utility>

#include "planner/base/fail.hpp"
#include "planner/lower/folding.hpp"
#include "planner/lower/sphere.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "planner/problem/validate.hpp"
#include "runtime/plan/call_checks.hpp"
#include "runtime/plan/state.hpp"

namespace wefft {

Layout detail::Access::layout(const Blueprint& blueprint, Direction direction, int rank) {
  const Schedule& schedule = blueprint.schedule(direction);
  Layout found = layout(blueprint, schedule.source(), space_read_by(blueprint.problem, direction), rank);
  found.bytes_ = schedule.source_bytes(rank);
  return found;
}

Layout detail::Access::layout(const Blueprint& blueprint, const PortArray& port, int rank) {
  if (is_field(port.port.role)) return layout(blueprint, port.array, port.space, rank);
  const Index rows = is_row_of_doubles(port.port.role) ? blueprint.problem.batch : port.port.count;
  const Element element = element_of(port);
  const Extents shape{rows, port.array.most_bytes() / element.bytes() / rows};
  return layout(blueprint, {element, shape, Distribution(shape.size()), natural_order(2)}, Space::real, rank);
}

Layout detail::Access::with_ghosts(Layout layout) {
  if (volume(layout.box_) == 0) return layout;
  for (int axis = 0; axis < count(layout.ghosts_); ++axis) {
    const Index layers = std::exchange(layout.ghosts_[axis], 0) + std::exchange(layout.upper_ghosts_[axis], 0);
    layout.box_.extent[axis] += layers;
    layout.global_shape_[axis] += layers;
  }
  layout.offset_ = 0;
  return layout;
}

Layout detail::Access::layout(const Blueprint& blueprint, const DistributedArray& array, Space space, int rank) {
  validate_rank(rank, blueprint.machine.ranks);
  const auto [shape, box, strides] = is_folded(blueprint.problem, array)
                                         ? range_of(blueprint.problem, array, rank)
                                         : Range{array.shape, array.box(rank), array.strides_of(rank)};
  Layout layout;
  layout.global_shape_.assign(shape.begin() + 1, shape.end());
  layout.box_ = without_batch(box);
  layout.strides_.assign(strides.begin() + 1, strides.end());
  layout.batch_ = array.shape.front();
  layout.batch_stride_ = strides.front();
  layout.offset_ = array.offset_of(rank);
  const auto by_axis = [&](const Extents& layers) {
    return layers.empty() ? Extents(layout.strides_.size()) : Extents(layers.begin() + 1, layers.end());
  };
  layout.ghosts_ = by_axis(array.ghosts.lower);
  layout.upper_ghosts_ = by_axis(array.ghosts.upper);
  layout.precision_ = array.element.precision;
  layout.is_complex_ = array.element.is_complex;
  if (array.element.wire != Wire::full) layout.format_ = blueprint.problem.input_format;
  layout.element_bytes_ = array.element.bytes();
  layout.bytes_ = array.bytes(rank);
  if (space == Space::real) return layout;
  if (!blueprint.problem.sphere) {
    layout.spectral_kinds_ = axis_kinds(blueprint.problem);
    return layout;
  }
  const auto dim = std::max_element(array.capacities.begin(), array.capacities.end()) - array.capacities.begin();
  layout.global_shape_ = {array.shape[dim]};
  layout.box_ = {{box.lower[dim]}, {box.extent[dim]}};
  layout.strides_ = {strides[dim]};
  layout.ghosts_ = layout.upper_ghosts_ = {0};
  layout.wave_vectors_ = wave_vectors_of(blueprint.problem, blueprint.choices.grid, rank);
  return layout;
}

std::vector<WaveVector> Layout::wave_vectors() const {
  if (!wave_vectors_) fail<BadRequest>("this layout has no list of wave vectors; only the output of a sphere does");
  return *wave_vectors_;
}

std::vector<std::int64_t> Layout::wavenumbers(int axis) const {
  if (axis < 0 || axis >= count(spectral_kinds_) || spectral_kinds_[axis] == Kind::none) {
    fail<BadRequest>("axis {} has no wavenumbers; only the transformed axes of an output layout do", axis);
  }
  const Kind kind = spectral_kinds_[axis];
  const Index length = global_shape_[axis];
  std::vector<std::int64_t> numbers;
  for (Index index = box_.lower[axis]; index < box_.lower[axis] + box_.extent[axis]; ++index) {
    numbers.push_back(kind == c2c && 2 * index >= length                ? index - length
                      : kind == Kind::halfcomplex && 2 * index > length ? length - index
                                                                        : index);
  }
  return numbers;
}

}  // namespace wefft
