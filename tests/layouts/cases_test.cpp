// Layouts that have gone wrong in other FFT libraries.
#include <numbers>

#include "tests/runtime/common.hpp"
#include "tests/support/as_asked.hpp"

namespace wefft::test {
namespace {

class LayoutCases : public BackendTest {
 protected:
  // In a cubic cell of side 2 pi, wave vectors are their integer coordinates.
  static Problem sphere_of_radius_two(std::int64_t side) {
    constexpr double kCell = 2 * std::numbers::pi;
    return {.shape = {side, side, side},
            .sphere = Sphere{.lattice = {{{kCell, 0, 0}, {0, kCell, 0}, {0, 0, kCell}}}, .cutoff = 2.01}};
  }
};
WEFFT_TEST_ON(kEachDeviceAndEngine, LayoutCases);

TEST_P(LayoutCases, UnevenPadding) {
  expect_right(make_context(4), {.shape = {4, 4, 4}, .kind = r2c, .decomposition = slab, .pad = 1.5}, options());
}

TEST_P(LayoutCases, OddDct) {
  expect_right(make_context(2), {.shape = {4, 4, 5}, .kind = {c2c, c2c, Kind::dct2}}, options());
}

TEST_P(LayoutCases, ASphereThatJustFits) {
  const Context context = make_context(2);
  const Problem problem = sphere_of_radius_two(5);
  Plan plan(context, problem, options());
  EXPECT_EQ(plan.output_layout().global_shape(), std::vector<std::int64_t>{33});
  expect_layouts_as_asked(problem, Direction::backward, source_layouts(context, plan, Direction::backward));
  expect_right(context, plan, problem);
}

TEST_P(LayoutCases, ASphereWhoseEndsCollideIsRefused) {
  const Context context = make_context(2);
  EXPECT_TRUE(throws<BadRequest>([&] { Plan(context, sphere_of_radius_two(4), options()); }, {"4x4x4", "+2 and -2"}));
  const Problem lists{.shape = {4, 4, 4}, .sphere = Sphere{.wave_vectors = {{{0, 0, 0}, {0, 2, 0}}, {{0, -2, 0}}}}};
  EXPECT_TRUE(throws<BadRequest>([&] { Plan(context, lists, options()); }, {"-2"}));
}

class SlicedTransforms : public LayoutCases {};
WEFFT_TEST_ON(kEachDevice, SlicedTransforms);

TEST_P(SlicedTransforms, AreRightWithPaddingAndOnASphere) {
  Problem sphere = sphere_of_radius_two(12);
  sphere.batch = 16;
  for (const Problem& problem :
       {Problem{.shape = {32, 12, 16}, .kind = r2c, .decomposition = slab, .pad = 1.5}, sphere}) {
    for (int ranks : {1, 2}) {
      const Context context = make_context(ranks);
      Plan plan(context, problem, {.choices = R"({"slices": 8})"});
      EXPECT_NE(plan.describe().find(" slices"), std::string::npos);
      EXPECT_EQ(plan.describe().find("no effect"), std::string::npos);
      expect_right(context, plan, problem);
    }
  }
}

class BadBoxes : public BackendTest {
 protected:
  static void expect_refusal(const Box& second, std::initializer_list<std::string_view> phrases) {
    const Storage storage{.blocks = {{.box = {{0, 0}, {3, 7}}}, {.box = second}}};
    const Context context = make_context(2);
    for (const Problem& problem : {Problem{.shape = {8, 7}, .input = storage}, {.shape = {8, 7}, .output = storage}}) {
      EXPECT_TRUE(throws<BadRequest>([&] { Plan(context, problem); }, phrases));
      EXPECT_TRUE(
          throws<BadRequest>([&] { Plan(context, problem); }, {problem.input.blocks.empty() ? "output" : "input"}));
    }
  }
};
WEFFT_TEST_ON(kEachDevice, BadBoxes);

TEST_P(BadBoxes, ThatOverlapAreNamed) {
  expect_refusal({{2, 0}, {6, 7}}, {"overlap", "[0:3, 0:7] of rank 0", "[2:8, 0:7] of rank 1"});
}
TEST_P(BadBoxes, ThatLeaveAGapAreNamed) { expect_refusal({{4, 0}, {4, 7}}, {"gap", "[3:4,", "[4:8, 0:7] of rank 1"}); }
TEST_P(BadBoxes, OutsideTheArrayAreNamed) {
  expect_refusal({{3, 0}, {6, 7}}, {"outside", "[3:9, 0:7] of rank 1", "8x7"});
}

}  // namespace
}  // namespace wefft::test
