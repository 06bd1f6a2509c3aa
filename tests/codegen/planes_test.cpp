// Kernels that transform two axes, plane by plane.
#include "tests/codegen/common.hpp"

namespace wefft::test {
namespace {

class PlaneKernels : public BackendTest {
 protected:
  static void expect_planes_right(const Problem& problem, int ranks, const Choices& choices,
                                  const std::vector<std::string>& phrases = {}) {
    const Context context = make_context(ranks);
    Plan plan(context, problem, {.choices = to_json(choices)});
    const std::string lead = fmt::format("kLead = {};", choices.plane_lead.value());
    EXPECT_FALSE(kernels_with(blueprint_of(plan), {"TransformPlanes<", lead}).empty()) << plan.describe();
    for (const std::string& phrase : phrases)
      EXPECT_FALSE(kernels_with(blueprint_of(plan), {phrase}).empty()) << phrase;
    // On new data each time, so that a counter which did not return to 0 lets stale planes through.
    for (int seed : {1, 2, 3}) expect_right(context, plan, problem, seed);
  }

  // Only blocks that load whole lines of L2 discard any, and the model gives narrower ones to so small an array.
  static void expect_right_with_discards(const Problem& problem, int ranks) {
    const Tile columns{.radices = {8, 6}, .threads_per_line = 8, .lines = 16};
    expect_planes_right(
        problem, ranks,
        {.row_alignment = 128, .plane_lead = 2, .tiles = {{"forward.1", columns}, {"backward.1", columns}}},
        {"kDiscards = true"});
  }
};

TEST_P(PlaneKernels, ComplexOnOneRank) { expect_planes_right({.shape = {6, 48, 40}}, 1, {.plane_lead = 1}); }

TEST_P(PlaneKernels, RealOnOneRank) {
  expect_planes_right({.shape = {6, 36, 90}, .kind = r2c, .precision = f32}, 1, {.plane_lead = 3});
}

TEST_P(PlaneKernels, ComplexOnUnevenSlabs) {
  expect_planes_right({.shape = {10, 35, 44}, .precision = f32, .decomposition = slab}, 3, {.plane_lead = 2});
}

TEST_P(PlaneKernels, OddRealOnSlabsWithABatch) {
  expect_planes_right({.shape = {5, 40, 45}, .kind = r2c, .batch = 2, .decomposition = slab}, 2, {.plane_lead = 1});
}

TEST_P(PlaneKernels, WithALeadBeyondTheLastPlane) {
  expect_planes_right({.shape = {3, 48, 40}, .kind = {Kind::none, c2c, c2c}}, 1, {.plane_lead = 7});
}

TEST_P(PlaneKernels, ComplexInPlace) {
  expect_planes_right({.shape = {6, 48, 40}, .in_place = true}, 1, {.plane_lead = 2});
}

TEST_P(PlaneKernels, RealInPlace) {
  expect_planes_right({.shape = {6, 36, 80}, .kind = r2c, .in_place = true}, 1, {.plane_lead = 2});
}

TEST_P(PlaneKernels, ComplexWithDiscardedLines) {
  expect_right_with_discards({.shape = {8, 48, 44}, .decomposition = slab}, 2);
}

TEST_P(PlaneKernels, RealWithDiscardedLines) {
  expect_right_with_discards({.shape = {8, 48, 84}, .kind = r2c, .precision = f32}, 1);
}

// Its lines load only n/2 + 1 of their n points, and the rest belong to the next plane.
TEST_P(PlaneKernels, OddStridedRealWithDiscardedLines) {
  const Tile columns{.radices = {9, 5}, .threads_per_line = 8, .lines = 16};
  expect_planes_right({.shape = {6, 45, 32}, .kind = {c2c, r2c, c2c}}, 1,
                      {.plane_lead = 2, .tiles = {{"backward.1", columns}}}, {"kDiscards = true"});
}

WEFFT_TEST_ON(kEachDevice, PlaneKernels);

}  // namespace
}  // namespace wefft::test
