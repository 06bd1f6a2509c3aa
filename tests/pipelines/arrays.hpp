// Whole fields into and out of a pipeline's arrays.
#pragma once

#include <functional>

#include "tests/runtime/common.hpp"

namespace wefft::test {

/// The field has one member, with `value(index)` at each point.
inline Field field_of(const std::vector<std::int64_t>& shape,
                      const std::function<Exact(const std::vector<std::int64_t>&)>& value) {
  Field field(1, shape);
  std::vector<std::int64_t> index(shape.size());
  for (std::size_t point = 0; point < field.values.size(); ++point) {
    auto rest = static_cast<std::int64_t>(point);
    for (auto axis = std::ssize(shape) - 1; axis >= 0; rest /= shape[axis--]) index[axis] = rest % shape[axis];
    field.values[point] = value(index);
  }
  return field;
}

inline Array<std::byte> input_with(const Context& context, const Plan& plan, const Field& field) {
  Array<std::byte> array = plan.make_input<std::byte>();
  scatter(field, source_layouts(context, plan, Direction::forward), array);
  return array;
}

/// The largest relative L2 error among the fields of a pipeline's result.
inline double error_in(const Context& context, const Plan& plan, const Array<std::byte>& output,
                       const Field& expected) {
  const Layouts layouts = target_layouts(context, plan, Direction::forward);
  double worst = 0;
  for (double error : relative_errors(gather(output, layouts, expected.batch), expected, layouts)) {
    worst = error <= worst || std::isnan(worst) ? worst : error;
  }
  return worst;
}

inline double error_of_run(const Context& context, Plan& plan, const Field& input, const Field& expected,
                           const std::vector<Binding>& bindings = {}) {
  Array<std::byte> output = plan.make_output<std::byte>();
  const Array<std::byte> source = input_with(context, plan, input);
  plan.run(source, output, bindings);
  return error_in(context, plan, output, expected);
}

}  // namespace wefft::test
