#include "tests/support/reference_dft.hpp"

#include <algorithm>
#include <utility>

#include "tests/support/reference_line.hpp"

namespace wefft::test {
namespace {

Field transform_axis(const Problem& problem, std::size_t axis, Direction direction, const Field& source) {
  const Direction opposite = direction == Direction::forward ? Direction::backward : Direction::forward;
  const std::int64_t inputs = source.shape[axis];
  const std::int64_t outputs = source_shape(problem, opposite)[axis];
  std::vector<std::int64_t> shape = source.shape;
  shape[axis] = outputs;
  Field target(source.batch, shape);

  std::int64_t stride = 1;
  for (std::size_t later = axis + 1; later < shape.size(); ++later) stride *= shape[later];
  const ReferenceLine transform(problem, axis, direction);
  std::vector<Exact> line(inputs);
  for (std::int64_t number = 0; number < std::ssize(source.values) / inputs; ++number) {
    const std::int64_t outer = number / stride;
    const std::int64_t inner = number % stride;
    for (std::int64_t j = 0; j < inputs; ++j) line[j] = source.values[(outer * inputs + j) * stride + inner];
    const std::vector<Exact> result = transform(line);
    for (std::int64_t k = 0; k < outputs; ++k) target.values[(outer * outputs + k) * stride + inner] = result[k];
  }
  return target;
}

Field transform_grid(const Problem& problem, Direction direction, Field field) {
  const std::vector<Kind> kinds = kinds_of(problem);
  // The real axis goes first forward and last backward. The others commute.
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < kinds.size(); ++axis) {
    if (kinds[axis] != Kind::none) axes.insert(kinds[axis] == r2c ? axes.end() : axes.begin(), axis);
  }
  if (direction == Direction::forward) std::ranges::reverse(axes);
  for (std::size_t axis : axes) field = transform_axis(problem, axis, direction, field);
  return field;
}

Field transform_sphere(const Problem& problem, Direction direction, const Field& field) {
  const Problem whole{.shape = problem.shape, .batch = problem.batch, .norm = problem.norm};
  std::vector<WaveVector> modes;
  for (const auto& list : problem.sphere->wave_vectors) modes.insert(modes.end(), list.begin(), list.end());
  const auto place = [&](std::size_t entry) {
    auto point = static_cast<std::int64_t>(entry / modes.size());
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t length = problem.shape[axis];
      point = point * length + (modes[entry % modes.size()][axis] % length + length) % length;
    }
    return point;
  };

  if (direction == Direction::forward) {
    const Field spectrum = transform_grid(whole, direction, field);
    Field list(problem.batch, {std::ssize(modes)});
    for (std::size_t entry = 0; entry < list.values.size(); ++entry) list.values[entry] = spectrum.values[place(entry)];
    return list;
  }
  // A wave and its conjugate partner add up to twice its real part.
  const bool is_half = has_real_source(problem, Direction::forward);
  Field spectrum(problem.batch, problem.shape);
  for (std::size_t entry = 0; entry < field.values.size(); ++entry) {
    const bool has_partner = is_half && modes[entry % modes.size()] != WaveVector{};
    spectrum.values[place(entry)] = field.values[entry] * (has_partner ? 2.0L : 1.0L);
  }
  Field grid = transform_grid(whole, direction, std::move(spectrum));
  for (Exact& value : grid.values) value.imag(is_half ? 0 : value.imag());
  return grid;
}

}  // namespace

Field reference_dft(const Problem& problem, Direction direction, Field field) {
  if (problem.sphere) return transform_sphere(problem, direction, field);
  return transform_grid(problem, direction, std::move(field));
}

}  // namespace wefft::test
