#include "tests/support/field.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "tests/support/random.hpp"

namespace wefft::test {
namespace {

// Many are signalling NaNs in one precision or the other, which a move through arithmetic would change.
long double random_bits(Random& random, int bytes) {
  if (bytes <= 0) return 0;
  const auto exponents = random.pick<std::uint64_t>({0, 0, 0x7ff0000000000000, 0x7f8000007f807c00});
  const std::uint64_t bits = random.next() | exponents;
  return static_cast<long double>(bytes >= 8 ? bits : bits % (std::uint64_t{1} << 8 * bytes));
}

}  // namespace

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

bool is_reshape(const Problem& problem) {
  return std::ranges::all_of(problem.kind.list, [](Kind kind) { return kind == Kind::none; });
}

bool has_real_source(const Problem& problem, Direction direction) {
  const std::vector<Kind> kinds = kinds_of(problem);
  if (std::ranges::count(kinds, r2c) > 0) return direction == Direction::forward;
  if (problem.numbers != Numbers::automatic) return problem.numbers == Numbers::real;
  return !is_reshape(problem) && std::ranges::count(kinds, c2c) == 0;
}

std::vector<std::int64_t> transform_lengths(const Problem& problem) {
  if (!problem.padded_shape.empty()) return problem.padded_shape;
  std::vector<std::int64_t> lengths = problem.shape;
  const std::vector<double>& factors = problem.pad.list;
  const std::vector<Kind> kinds = kinds_of(problem);
  for (std::size_t axis = 0; axis < lengths.size() && !factors.empty(); ++axis) {
    const double factor = factors.size() > 1 ? factors[axis] : kinds[axis] == Kind::none ? 1 : factors.front();
    lengths[axis] = static_cast<std::int64_t>(std::floor(factor * static_cast<double>(lengths[axis])));
  }
  return lengths;
}

std::vector<std::int64_t> source_shape(const Problem& problem, Direction direction) {
  const bool is_padded = (direction == Direction::forward) == (problem.pad_in == PadIn::spectrum);
  std::vector<std::int64_t> shape = is_padded ? transform_lengths(problem) : problem.shape;
  if (direction == Direction::forward) return shape;
  if (problem.sphere) {
    std::int64_t modes = 0;
    for (const std::vector<WaveVector>& list : problem.sphere->wave_vectors) modes += std::ssize(list);
    return {modes};
  }
  const std::vector<Kind> kinds = kinds_of(problem);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (kinds[axis] == r2c) shape[axis] = shape[axis] / 2 + 1;
  }
  return shape;
}

Field random_source(const Problem& problem, Direction direction, std::uint64_t seed) {
  Random random(seed);
  Field field(problem.batch, source_shape(problem, direction));
  if (const int bytes = problem.element_bytes; bytes != 0) {
    field.holds_bits = true;
    for (Exact& value : field.values) value = {random_bits(random, bytes), random_bits(random, bytes - 8)};
    return field;
  }
  const bool is_real = has_real_source(problem, direction);
  const auto draw = [&]() -> long double {
    const double value = random.signed_fraction();
    return problem.precision == f32 ? static_cast<float>(value) : value;
  };
  for (Exact& value : field.values) value = {draw(), is_real ? 0 : draw()};
  return field;
}

}  // namespace wefft::test
