// Every other test trusts the reference and the comparison, so these check them against NumPy and against faults.
#include <cmath>

#include "tests/runtime/common.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

void expect_dft(const Problem& problem, Direction direction, const std::vector<Exact>& source,
                const std::vector<Exact>& expected) {
  Field field(problem.batch, source_shape(problem, direction));
  field.values = source;
  const Field result = reference_dft(problem, direction, field);
  ASSERT_EQ(result.values.size(), expected.size());
  for (std::size_t point = 0; point < expected.size(); ++point) {
    EXPECT_LT(std::abs(result.values[point] - expected[point]), 1e-14) << "at point " << point;
  }
}

TEST(Reference, EqualsNumpysFftn) {
  expect_dft({.shape = {2, 4}}, Direction::forward, {{1, 1}, 2, 0, {0, -1}, 3, {0, 2}, 1, 5},
             {{12, 2}, {6, 4}, {-2, 0}, {0, -2}, {-6, -2}, {-2, -6}, {0, 4}, {0, 8}});
}

TEST(Reference, EqualsNumpysRfftAlongTheFirstAxis) {
  expect_dft({.shape = {4, 2}, .kind = {r2c, Kind::none}, .norm = Norm::ortho}, Direction::forward,
             {1, 2, 3, 5, 7, 11, 13, 17}, {12, 17.5, {-3, 5}, {-4.5, 6}, -4, -4.5});
}

TEST(Reference, EqualsNumpysIrfftnOfASpectrumThatIsNotHermitian) {
  expect_dft({.shape = {2, 4}, .kind = r2c}, Direction::backward, {{8, 3}, {4, 8}, {0, 5}, {16, 1}, {0, 4}, {8, 7}},
             {5, -1, 3, 5, -1, -1, -3, 1});
}

class Comparison : public BackendTest {};
constexpr Backend kCpuOnly[] = {{Device::cpu}};
WEFFT_TEST_ON(kCpuOnly, Comparison);

TEST_P(Comparison, NoticesOnePointThatIsOffOrMissing) {
  const Context context = make_context(4);
  const Plan plan(context, uneven_pencils());
  const Layouts layouts = source_layouts(context, plan, Direction::forward);
  const Field expected = random_source(uneven_pencils(), Direction::forward, 1);
  auto array = plan.make_input<double>();
  scatter(expected, layouts, array);
  Field actual = gather(array, layouts);
  EXPECT_EQ(relative_errors(actual, expected, layouts).front(), 0);

  actual.values.back() += 1e-12;
  EXPECT_GT(relative_errors(actual, expected, layouts).front(), error_bound(f64));
  EXPECT_TRUE(std::isnan(Trial(context, plan, uneven_pencils(), Direction::forward).errors().front()));
}

}  // namespace
}  // namespace wefft::test
