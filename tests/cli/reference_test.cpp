#include "cli/reference.hpp"

#include <gtest/gtest.h>

#include <limits>

#include "planner/problem_json.hpp"
#include "tests/support/random.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

using cli::HostBlock;

HostBlock whole_block(const Field& field, bool is_complex) {
  const Extents shape{field.batch, field.shape[0], field.shape[1]};
  HostBlock block{{f64, is_complex}, {{0, 0, 0}, shape}, {shape[1] * shape[2], shape[2], 1}, {}};
  block.bytes.resize(product(shape) * block.element.bytes());
  for (int i = 0; i < count(field.values); ++i) block.set(i, std::complex<double>(field.values[i]));
  return block;
}

// What `reference` says of the tests' own direct transform, with its first value off by `fault`.
double reported_error(const Problem& problem, Direction direction, double fault = 0) {
  const bool is_real = kinds_of(problem)[0] == r2c || kinds_of(problem)[1] == r2c;
  const cli::Reference reference(problem, direction, 5);
  Field field(problem.batch, source_shape(problem, direction));
  HostBlock source = whole_block(field, !is_real || direction == Direction::backward);
  reference.fill_source(source);
  for (int i = 0; i < count(field.values); ++i) field.values[i] = source.get(i);
  field = reference_dft(problem, direction, field);
  field.values.front() += fault;
  const cli::SquaredNorms norms =
      reference.compare_result(whole_block(field, !is_real || direction == Direction::forward));
  return std::sqrt(norms.of_error / norms.of_reference);
}

TEST(CheckReference, AgreesWithTheDirectTransform) {
  for (const Kinds& kinds : {Kinds(c2c), Kinds(r2c), Kinds{r2c, Kind::none}, Kinds{Kind::none, c2c}}) {
    for (const Extents& shape : {Extents{6, 7}, Extents{5, 8}, Extents{2, 1}}) {
      for (Norm norm : {Norm::backward, Norm::ortho, Norm::forward, Norm::none}) {
        const Problem problem{.shape = shape, .kind = kinds, .batch = 3, .norm = norm};
        EXPECT_LT(reported_error(problem, Direction::forward), 2e-16) << to_json(problem);
        EXPECT_LT(reported_error(problem, Direction::backward), 2e-16) << to_json(problem);
      }
    }
  }
}

TEST(CheckReference, SeesOneWrongPoint) {
  EXPECT_GT(reported_error({.shape = {6, 7}}, Direction::forward, 1e-11), 5e-15);
  EXPECT_TRUE(
      std::isnan(reported_error({.shape = {6, 7}}, Direction::forward, std::numeric_limits<double>::quiet_NaN())));
}

TEST(CheckReference, LongLinesAgreeWithTheDefinition) {
  Random random(1);
  for (int length : {2053, 4096}) {
    PreciseLine line(length);
    for (Precise& value : line) value = {random.signed_fraction(), random.signed_fraction()};
    for (Direction direction : {Direction::forward, Direction::backward}) {
      const PreciseLine fast = precise_dft(line, direction);
      const PreciseLine direct = direct_dft(line, direction);
      for (int k = 0; k < length; ++k) ASSERT_LT(std::abs(fast[k] - direct[k]), 5e-17 * std::sqrt(length));
    }
  }
}

}  // namespace
}  // namespace wefft::test
