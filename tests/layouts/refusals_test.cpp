// Each refusal names the value and the rule.
#include <limits>
#include <numbers>

#include "tests/layouts/samples.hpp"
#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr Index kHuge = std::numeric_limits<Index>::max();

testing::AssertionResult is_refused(const Problem& problem, std::initializer_list<std::string_view> phrases,
                                    int ranks = 1) {
  return throws<BadRequest>([&] { make_blueprint(problem, {ranks}); }, phrases);
}

Problem with_input(Storage storage) { return {.shape = {4, 6}, .batch = 2, .input = std::move(storage)}; }

TEST(LayoutRefusals, OfBoxes) {
  const Box top{{0, 0}, {2, 6}};
  EXPECT_TRUE(is_refused(with_input({{{top}}}), {"1 blocks", "2 ranks"}, 2));
  EXPECT_TRUE(is_refused(with_input({{{top}, {{{1, 2}, {3, 4}}}}}),
                         {"[0:2, 0:6] of rank 0", "[1:4, 2:6] of rank 1", "[1:2, 2:6]"}, 2));
  EXPECT_TRUE(is_refused(with_input({{{top}, {{{2, 0}, {2, 3}}}}}), {"gap", "[2:4, 3:6]", "[2:4, 0:3] of rank 1"}, 2));
  EXPECT_TRUE(is_refused(with_input({{{}, {}}}), {"gap", "all empty"}, 2));
  EXPECT_TRUE(is_refused(with_input({{{{{0}, {4}}}}}), {"1 lower indices", "give 2"}));
  for (const Box& box : {Box{{-1, 0}, {5, 6}}, {{0, 0}, {4, -6}}, {{kHuge, 0}, {kHuge, 6}}}) {
    EXPECT_TRUE(is_refused(with_input({{{box}}}), {"outside", "4x6"}));
  }
}

TEST(LayoutRefusals, OfStridesOrdersAndGhosts) {
  const Box all{{0, 0}, {4, 6}};
  EXPECT_TRUE(is_refused(with_input({{{all, {5, 1}}}}), {"(5, 1)", "share elements"}));
  EXPECT_TRUE(is_refused(with_input({.blocks = {{all, {6, 1}}}, .ghosts = {1}}), {"6x8 points with its ghosts"}));
  EXPECT_TRUE(is_refused(with_input({{{all, {6, 1}, 23}}}), {"batch stride 23"}));
  EXPECT_TRUE(is_refused(with_input({{{all, {-6, 1}}}}), {"negative"}));
  EXPECT_TRUE(is_refused(with_input({{{all, {kHuge, 1}}}}), {"2^48"}));
  EXPECT_TRUE(is_refused(with_input({{{all, {1}}}}), {"1 strides for 2 axes"}));
  EXPECT_TRUE(is_refused(with_input({.order = {1, 1}}), {"(1, 1)", "once"}));
  EXPECT_TRUE(is_refused(with_input({.ghosts = {1, 1, 1}}), {"3 ghost widths"}));
  EXPECT_TRUE(is_refused(with_input({.ghosts = {-1}}), {"-1 ghost layers"}));
  EXPECT_TRUE(is_refused(with_input({.ghosts = {kHuge}}), {"2^48"}));
}

TEST(LayoutRefusals, OfOutputsThatCannotBe) {
  const Storage uneven{{{{{0, 0}, {4, 1}}}, {{{0, 1}, {4, 5}}}}};
  EXPECT_TRUE(
      is_refused({.shape = {4, 6}, .kind = r2c, .output_distribution = OutputDistribution::input, .input = uneven},
                 {"axis 1", "length changes"}, 2));
  EXPECT_TRUE(is_refused({.shape = {4, 6}, .whole_axis = 0, .output = uneven}, {"both boxes"}, 2));
}

TEST(LayoutRefusals, OfElementsAndPadding) {
  EXPECT_TRUE(is_refused({.shape = {4, 6}, .kind = Kind::none, .element_bytes = 3}, {"3 bytes"}));
  EXPECT_TRUE(is_refused({.shape = {4, 6}, .element_bytes = 8}, {"only be moved"}));
  EXPECT_TRUE(is_refused({.shape = {4, 6}, .numbers = Numbers::real}, {"real", "r2c"}));
  EXPECT_TRUE(is_refused({.shape = {4, 6}, .kind = r2c, .numbers = Numbers::complex}, {"complex", "r2c"}));
  EXPECT_TRUE(is_refused({.shape = {4, 1}, .kind = Kind::dct1}, {"axis 1", "dct1"}));
  for (double factor : {0.5, kNan}) EXPECT_TRUE(is_refused({.shape = {4, 6}, .pad = factor}, {"at least 1"}));
  EXPECT_TRUE(is_refused({.shape = {4, 6}, .pad = 1e300}, {"2^48"}));
  EXPECT_TRUE(is_refused({.shape = {4, 6}, .pad = {1, 2, 2}}, {"3 padding factors"}));
  EXPECT_TRUE(is_refused({.shape = {4, 6}, .padded_shape = {4, 5}}, {"axis 1", "5 points"}));
  EXPECT_TRUE(is_refused({.shape = {4, 6}, .pad = 2.0, .padded_shape = {8, 12}}, {"both"}));
  EXPECT_TRUE(is_refused({.shape = {4, 6}, .kind = {Kind::none, c2c}, .pad = {2, 2}}, {"axis 0", "not transformed"}));
}

TEST(LayoutRefusals, OfSpheres) {
  const auto changed = [](const auto& change) {
    Problem problem = sample_sphere();
    change(problem, *problem.sphere);
    return problem;
  };
  EXPECT_TRUE(is_refused(changed([](Problem& p, Sphere&) { p.kind = r2c; }), {"k = 0"}));
  EXPECT_TRUE(is_refused(changed([](Problem& p, Sphere&) { p.pad = 1.5; }), {"padded"}));
  EXPECT_TRUE(is_refused(changed([](Problem& p, Sphere&) { p.shape = {8, 8}; }), {"three axes"}));
  EXPECT_TRUE(is_refused(changed([](Problem& p, Sphere&) { p.output.ghosts = {1}; }), {"ghosts"}));
  EXPECT_TRUE(
      is_refused(changed([](Problem& p, Sphere&) { p.output.blocks = {{.batch_stride = 3}}; }), {"batch stride 3"}));
  EXPECT_TRUE(is_refused(changed([](Problem&, Sphere& s) { s.lattice[2] = s.lattice[1]; }), {"volume 0"}));
  EXPECT_TRUE(is_refused(changed([](Problem&, Sphere& s) { s.cutoff = kNan; }), {"cutoff"}));
  EXPECT_TRUE(is_refused(changed([](Problem&, Sphere& s) { s.cutoff = 1e300; }), {"too large"}));
  EXPECT_TRUE(is_refused(changed([](Problem&, Sphere& s) { s.cutoff = 1e-6; }), {"no modes"}));
  EXPECT_TRUE(is_refused(changed([](Problem&, Sphere& s) { s.k_point[1] = 1e200; }), {"2^29"}));

  const auto listing = [](Kind kind, std::vector<std::vector<WaveVector>> lists) {
    return Problem{.shape = {5, 5, 5}, .kind = kind, .sphere = Sphere{std::move(lists)}};
  };
  EXPECT_TRUE(
      is_refused(listing(c2c, {{{1, 0, 2}}, {{0, 0, 0}, {1, 0, 2}}}), {"1 of rank 1", "(1, 0, 2)", "twice"}, 2));
  EXPECT_TRUE(is_refused(listing(r2c, {{{1, -1, 0}, {-1, 1, 0}}}), {"(-1, 1, 0)", "negative"}));
  EXPECT_TRUE(is_refused(listing(r2c, {{{0, 0, 3}}}), {"axis 2", "+3 and -3"}));
  EXPECT_TRUE(is_refused(listing(c2c, {{{std::numeric_limits<int>::min(), 0, 0}}}), {"2^29"}));
  EXPECT_TRUE(is_refused(listing(c2c, {{{0, 0, 0}}}), {"1 lists", "2 ranks"}, 2));
}

TEST(SphereLimits, RefuseWhatWouldTakeMinutesToPlan) {
  constexpr double kTurn = 2 * std::numbers::pi;
  const Sphere huge{.lattice = {{{kTurn, 0, 0}, {0, kTurn, 0}, {0, 0, kTurn}}}, .cutoff = 4095.0 * 4095 / 2};
  EXPECT_TRUE(throws<BadRequest>(
      [&] {
        make_blueprint({.shape = {8192, 8192, 8192}, .sphere = huge}, {.ranks = 65536});
      },
      {"limit is 2^24"}));

  Sphere shared{.wave_vectors = {{{0, 0, 0}}, {{1, 0, 0}}}};
  shared.wave_vectors.resize(4097);
  EXPECT_TRUE(throws<BadRequest>(
      [&] {
        make_blueprint({.shape = {4, 4, 4}, .sphere = shared}, {.ranks = 4097});
      },
      {"share columns", "4096 ranks"}));
}

}  // namespace
}  // namespace wefft::test
