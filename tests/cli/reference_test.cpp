#include "cli/run/reference.hpp"

#include <gtest/gtest.h>

#include <limits>

#include "build_config.hpp"
#include "planner/problem/problem_json.hpp"
#include "tests/support/random_layouts.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

using cli::HostBlock;

HostBlock whole_block(const Problem& problem, Direction reader, const Field& field) {
  Extents shape = field.shape;
  shape.insert(shape.begin(), field.batch);
  HostBlock block{
      {f64, !has_real_source(problem, reader)}, {Extents(shape.size()), shape}, Extents(shape.size(), 1), {}};
  for (int dim = count(shape) - 1; dim > 0; --dim) block.strides[dim - 1] = block.strides[dim] * shape[dim];
  block.bytes.resize(product(shape) * block.element.bytes());
  for (int i = 0; i < count(field.values); ++i) block.set(i, std::complex<double>(field.values[i]));
  if (problem.sphere && reader == Direction::backward) block.wave_vectors = problem.sphere->wave_vectors.front();
  return block;
}

// What `reference` says of the tests' own direct transform, with its first value off by `fault`.
double reported_error(const Problem& problem, Direction direction, double fault = 0) {
  cli::Reference reference(problem, direction, 5);
  Field field(problem.batch, source_shape(problem, direction));
  HostBlock source = whole_block(problem, direction, field);
  reference.fill_source(source);
  for (int i = 0; i < count(field.values); ++i) field.values[i] = source.get(i);
  field = reference_dft(problem, direction, field);
  field.values.front() += fault;
  reference.compare_result(
      whole_block(problem, direction == Direction::forward ? Direction::backward : Direction::forward, field));
  return reference.comparison().relative_error();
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

TEST(CheckReference, AgreesForAnyKindsPaddingAndSpheres) {
  for (int seed = 0; seed < (WEFFT_SANITIZE ? 30 : 300); ++seed) {
    Random random(seed);
    Problem problem = random_problem(random, Family::mixed, 1, 400);
    if (problem.sphere && problem.sphere->wave_vectors.empty()) continue;
    problem.precision = f64;
    EXPECT_LT(reported_error(problem, Direction::forward), 5e-15) << to_json(problem);
    EXPECT_LT(reported_error(problem, Direction::backward), 5e-15) << to_json(problem);
  }
}

TEST(CheckReference, SeesOneWrongPointOfASphereOrAReshape) {
  const Problem sphere{.shape = {5, 6, 7}, .norm = Norm::ortho, .sphere = Sphere{{{{0, 0, 0}, {1, -2, 3}}}}};
  const double small = reported_error(sphere, Direction::backward, 1e-11);
  EXPECT_GT(small, 1e-12);
  EXPECT_NEAR(reported_error(sphere, Direction::backward, 1e-9) / small, 100, 0.1);
  EXPECT_GT(reported_error(sphere, Direction::forward, 1e-11), 5e-15);

  cli::Reference bits({.shape = {2, 3}, .kind = Kind::none}, Direction::forward, 1);
  HostBlock block = whole_block({.shape = {2, 3}}, Direction::forward, Field(1, {2, 3}));
  bits.fill_source(block);
  bits.compare_result(block);
  EXPECT_EQ(bits.comparison().relative_error(), 0);
  block.bytes.back() ^= std::byte{1};
  bits.compare_result(block);
  EXPECT_GT(bits.comparison().relative_error(), 0);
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
