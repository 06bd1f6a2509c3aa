#include "tests/support/scatter.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "planner/base/geometry.hpp"

namespace wefft::test {
namespace {

// Calls `visit(index in the field, element of the block)` for each point of the layout's box.
template <class Visit>
void for_each_point(const Field& field, const Layout& layout, Visit visit) {
  if (field.shape != layout.global_shape()) throw std::logic_error("the layout has another shape than the field");
  const Box& box = layout.box();
  const Index points = volume(box);
  const Index points_per_member = field.points_per_member();
  for (Index point = 0; point < points; ++point) {
    Index index = 0;
    Index element = layout.offset();
    Index field_stride = 1;
    Index rest = point;
    for (int axis = count(box.extent) - 1; axis >= 0; --axis) {
      index += (box.lower[axis] + rest % box.extent[axis]) * field_stride;
      element += rest % box.extent[axis] * layout.strides()[axis];
      field_stride *= field.shape[axis];
      rest /= box.extent[axis];
    }
    for (Index member = 0; member < field.batch; ++member) {
      visit(member * points_per_member + index, member * layout.batch_stride() + element);
    }
  }
}

// A real element is the first half of a complex one.
template <class Byte>
std::span<Byte> element_in(std::span<Byte> block, const Layout& layout, Index element) {
  const std::size_t bytes = layout.element_bytes();
  if (element < 0 || (element + 1) * bytes > block.size()) throw std::logic_error("the layout leaves its own block");
  return block.subspan(element * bytes, bytes);
}

template <class Real>
void scatter_as(const Field& field, const Layout& layout, std::span<std::byte> block) {
  for_each_point(field, layout, [&](Index index, Index element) {
    const Real parts[2] = {static_cast<Real>(field.values[index].real()),
                           static_cast<Real>(field.values[index].imag())};
    const auto place = element_in(block, layout, element);
    std::memcpy(place.data(), parts, place.size());
  });
}

template <class Real>
void gather_as(std::span<const std::byte> block, const Layout& layout, Field& field) {
  for_each_point(field, layout, [&](Index index, Index element) {
    Real parts[2] = {};
    const auto place = element_in(block, layout, element);
    std::memcpy(parts, place.data(), place.size());
    field.values[index] = {static_cast<long double>(parts[0]), static_cast<long double>(parts[1])};
  });
}

long double square_of(const Exact& value) { return value.real() * value.real() + value.imag() * value.imag(); }

}  // namespace

Layouts source_layouts(const Context& context, const Plan& plan, Direction direction) {
  Layouts layouts;
  for (int rank = context.first_rank(); rank < context.first_rank() + context.local_ranks(); ++rank) {
    layouts.push_back(direction == Direction::forward ? plan.input_layout(rank) : plan.output_layout(rank));
  }
  return layouts;
}

Layouts target_layouts(const Context& context, const Plan& plan, Direction direction) {
  return source_layouts(context, plan, direction == Direction::forward ? Direction::backward : Direction::forward);
}

void scatter_block(const Field& field, const Layout& layout, std::span<std::byte> block) {
  if (field.holds_bits) return scatter_as<std::uint64_t>(field, layout, block);
  (layout.precision() == f32 ? scatter_as<float> : scatter_as<double>)(field, layout, block);
}

void gather_block(std::span<const std::byte> block, const Layout& layout, Field& field) {
  if (field.holds_bits) return gather_as<std::uint64_t>(block, layout, field);
  (layout.precision() == f32 ? gather_as<float> : gather_as<double>)(block, layout, field);
}

void clear_points(const Layout& layout, Index batch, std::span<std::byte> block) {
  Field zeros(batch, layout.global_shape());
  zeros.holds_bits = true;
  scatter_block(zeros, layout, block);
}

Field unknown_field(const Layout& layout, Index batch) {
  return {batch, layout.global_shape(), std::numeric_limits<long double>::quiet_NaN()};
}

std::vector<double> relative_errors(const Field& actual, const Field& expected, const Layouts& layouts) {
  const Index points = expected.points_per_member();
  std::vector<long double> squared_errors(expected.batch);
  Index held = 0;
  for (const Layout& layout : layouts) {
    held += volume(layout.box());
    for_each_point(expected, layout, [&](Index index, Index) {
      squared_errors[index / points] += square_of(actual.values[index] - expected.values[index]);
    });
  }
  std::vector<double> errors(expected.batch);
  for (Index member = 0; member < expected.batch; ++member) {
    if (squared_errors[member] == 0) continue;
    long double energy = 0;
    for (Index point = 0; point < points; ++point) energy += square_of(expected.values[member * points + point]);
    errors[member] = static_cast<double>(std::sqrt((squared_errors[member] / held) / (energy / points)));
  }
  return errors;
}

}  // namespace wefft::test
