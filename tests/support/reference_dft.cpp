#include "tests/support/reference_dft.hpp"

#include <cmath>
#include <numbers>
#include <utility>

namespace wefft::test {
namespace {

std::vector<Exact> roots_of_unity(std::int64_t length, Direction direction) {
  const long double turn = (direction == Direction::forward ? -2 : 2) * std::numbers::pi_v<long double>;
  std::vector<Exact> roots(length);
  for (std::int64_t k = 0; k < length; ++k) roots[k] = std::polar(1.0L, turn * k / length);
  return roots;
}

// Written out, since std::complex's own product calls a slow routine that looks after infinities.
Exact times(const Exact& a, const Exact& b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// Adds the share of input `index` to each output of its line.
void add_wave(Exact amplitude, std::int64_t index, const std::vector<Exact>& roots, std::vector<Exact>& line) {
  std::size_t phase = 0;
  for (Exact& output : line) {
    output += times(amplitude, roots[phase]);
    phase += index;
    if (phase >= roots.size()) phase -= roots.size();
  }
}

Field transform_axis(const Field& source, std::size_t axis, std::int64_t length, Kind kind, Direction direction) {
  const bool to_real = kind == r2c && direction == Direction::backward;
  const std::int64_t inputs = source.shape[axis];
  const std::int64_t outputs = kind == r2c && !to_real ? length / 2 + 1 : length;
  std::vector<std::int64_t> shape = source.shape;
  shape[axis] = outputs;
  Field target(source.batch, shape);

  std::int64_t stride = 1;
  for (std::size_t later = axis + 1; later < shape.size(); ++later) stride *= shape[later];
  const std::vector<Exact> roots = roots_of_unity(length, direction);
  std::vector<Exact> line;
  for (std::int64_t number = 0; number < std::ssize(source.values) / inputs; ++number) {
    const std::int64_t outer = number / stride;
    const std::int64_t inner = number % stride;
    line.assign(outputs, 0);
    for (std::int64_t j = 0; j < inputs; ++j) {
      const Exact value = source.values[(outer * inputs + j) * stride + inner];
      // In a half spectrum, each mode but zero and Nyquist stands for its conjugate too.
      const long double weight = to_real && j != 0 && 2 * j != length ? 2 : 1;
      if (value != Exact(0)) add_wave(weight * value, j, roots, line);
    }
    for (std::int64_t k = 0; k < outputs; ++k) {
      target.values[(outer * outputs + k) * stride + inner] = to_real ? line[k].real() : line[k];
    }
  }
  return target;
}

long double divisor(Norm norm, Direction direction, long double points) {
  if (norm == Norm::ortho) return std::sqrt(points);
  return norm == (direction == Direction::forward ? Norm::forward : Norm::backward) ? points : 1;
}

}  // namespace

Field reference_dft(const Problem& problem, Direction direction, Field field) {
  const std::vector<Kind> kinds = kinds_of(problem);
  long double points = 1;
  for (std::size_t step = 0; step < kinds.size(); ++step) {
    // The real axis is the last transformed one: it goes first forward and last backward.
    const std::size_t axis = direction == Direction::forward ? kinds.size() - 1 - step : step;
    if (kinds[axis] == Kind::none) continue;
    field = transform_axis(field, axis, problem.shape[axis], kinds[axis], direction);
    points *= problem.shape[axis];
  }
  const long double scale = 1 / divisor(problem.norm, direction, points);
  for (Exact& value : field.values) value *= scale;
  return field;
}

}  // namespace wefft::test
