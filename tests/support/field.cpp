#include "tests/support/field.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "tests/support/random.hpp"

namespace wefft::test {

Field::Field(std::int64_t members, std::vector<std::int64_t> axes, Exact fill)
    : batch(members), shape(std::move(axes)), values(batch * points_per_member(), fill) {}

std::int64_t Field::points_per_member() const {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

std::vector<Kind> kinds_of(const Problem& problem) {
  if (problem.kind.list.size() > 1) return problem.kind.list;
  const Kind whole = problem.kind.list.front();
  std::vector<Kind> kinds(problem.shape.size(), whole);
  if (whole == r2c) std::fill(kinds.begin(), kinds.end() - 1, c2c);
  return kinds;
}

std::vector<std::int64_t> source_shape(const Problem& problem, Direction direction) {
  std::vector<std::int64_t> shape = problem.shape;
  const std::vector<Kind> kinds = kinds_of(problem);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (kinds[axis] == r2c && direction == Direction::backward) shape[axis] = shape[axis] / 2 + 1;
  }
  return shape;
}

Field random_source(const Problem& problem, Direction direction, std::uint64_t seed) {
  const std::vector<Kind> kinds = kinds_of(problem);
  const bool is_real = direction == Direction::forward && std::count(kinds.begin(), kinds.end(), r2c) > 0;
  Random random(seed);
  const auto draw = [&]() -> long double {
    const double value = random.signed_fraction();
    return problem.precision == f32 ? static_cast<float>(value) : value;
  };
  Field field(problem.batch, source_shape(problem, direction));
  for (Exact& value : field.values) value = {draw(), is_real ? 0 : draw()};
  return field;
}

}  // namespace wefft::test
