// A refusal gives the value and the rule.
#include "planner/problem/validate.hpp"

#include <limits>

#include "planner/verify/verifier.hpp"
#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

template <class Expected = BadRequest>
testing::AssertionResult refused(const Problem& problem, int ranks, std::initializer_list<std::string_view> phrases) {
  return throws<Expected>([&] { make_blueprint(problem, {.ranks = ranks}); }, phrases);
}

void plan_and_verify_last_rank(const Problem& problem, int ranks) {
  const Blueprint blueprint = make_blueprint(problem, kOverNccl.machine(ranks));
  for (Direction direction : kBothWays) verify(make_program(blueprint, direction, ranks - 1));
}

TEST(Validation, TakesTwoToSixAxes) {
  EXPECT_TRUE(refused({}, 1, {"0 axes"}));
  EXPECT_TRUE(refused({.shape = {}}, 1, {"0 ax", "1 to 6"}));
  EXPECT_TRUE(refused({.shape = Extents(7, 2)}, 1, {"7 axes", "1 to 6"}));
  EXPECT_NO_THROW(plan_and_verify_last_rank({.shape = Extents(6, 2), .batch = 2}, 2));
}

TEST(Validation, RefusesLengthsAndBatchesBelowOne) {
  EXPECT_TRUE(refused({.shape = {4, 0, 4}}, 1, {"axis 1", "length 0"}));
  EXPECT_TRUE(refused({.shape = {-4, -4}}, 1, {"axis 0", "-4"}));
  EXPECT_TRUE(refused({.shape = {4, 4}, .batch = 0}, 1, {"batch", "0"}));
  EXPECT_TRUE(refused({.shape = {4, 4}, .batch = -2}, 1, {"batch", "-2"}));
}

TEST(Validation, LimitsPointsWithTheBatch) {
  constexpr Index kSide = Index{1} << 16;
  EXPECT_NO_THROW(plan_and_verify_last_rank({.shape = {kSide, kSide, kSide}}, 4));
  EXPECT_TRUE(refused({.shape = {kSide, kSide, kSide + 1}}, 1, {"65537", "2^48"}));
  EXPECT_TRUE(refused({.shape = {kSide, kSide, kSide}, .batch = 2}, 1, {"2^48"}));
}

TEST(Validation, IsNotFooledByProductsThatOverflow) {
  constexpr Index kLargest = std::numeric_limits<Index>::max();
  EXPECT_TRUE(refused({.shape = {Index{1} << 32, Index{1} << 32}}, 1, {"2^48"}));
  EXPECT_TRUE(refused({.shape = {kLargest, kLargest}}, 1, {"2^48"}));
  EXPECT_TRUE(refused({.shape = {1, 1}, .batch = kLargest}, 1, {"2^48"}));
  // In 32 bits this grid has 4 places.
  EXPECT_TRUE(refused({.shape = {8, 8, 8}, .decomposition = {(1 << 30) + 1, 4}}, 4, {"1073741825x4"}));
}

TEST(Validation, LimitsRanks) {
  EXPECT_TRUE(refused({.shape = {4, 4}}, 0, {"0 ranks"}));
  EXPECT_TRUE(refused({.shape = {4, 4}}, kMostRanks + 1, {"1048577", "2^20"}));
  EXPECT_NO_THROW(plan_and_verify_last_rank({.shape = {2048, 2048, 2048}, .decomposition = pencil}, kMostRanks));
}

TEST(Validation, RefusesBadGrids) {
  EXPECT_TRUE(refused({.shape = {8, 8, 8}, .decomposition = {2, 3}}, 4, {"2x3", "4 ranks"}));
  EXPECT_TRUE(refused({.shape = {8, 8, 8}, .decomposition = {-2, -2}}, 4, {"-2x-2"}));
  EXPECT_TRUE(refused({.shape = {8, 8, 8}, .decomposition = {4, 0}}, 4, {"4x0"}));
  EXPECT_TRUE(refused({.shape = {8, 8, 8}, .decomposition = {2, 2, 1, 2}}, 8, {"2x2x1x2", "at most 3"}));
  EXPECT_TRUE(refused({.shape = {8, 8, 8}, .decomposition = std::vector<int>{}}, 1, {"empty"}));
  EXPECT_TRUE(refused({.shape = {8, 8}, .decomposition = pencil}, 4, {"8x8", "slabs"}));
  EXPECT_NO_THROW(plan_and_verify_last_rank({.shape = {8, 8, 8}, .decomposition = {2, 2, 1}}, 4));
}

TEST(Validation, RefusesBadKinds) {
  EXPECT_TRUE(refused({.shape = {4, 4, 4}, .kind = {c2c, r2c}}, 1, {"2 kinds", "3 axes"}));
  EXPECT_TRUE(refused({.shape = {4, 4}, .kind = std::vector<Kind>{}}, 1, {"0 kinds"}));
  EXPECT_TRUE(refused({.shape = {4, 4}, .kind = {r2c, r2c}}, 1, {"r2c"}));
}

TEST(Validation, RefusesBadOutputRequests) {
  EXPECT_TRUE(refused({.shape = {4, 4}, .whole_axis = 2}, 1, {"2", "0 to 1"}));
  EXPECT_TRUE(refused({.shape = {4, 4}, .whole_axis = -1}, 1, {"-1"}));
  EXPECT_TRUE(
      refused({.shape = {4, 4}, .output_distribution = OutputDistribution::input, .whole_axis = 1}, 1, {"both"}));
}

TEST(Validation, RefusesNumbersThatAreNoEnumerator) {
  EXPECT_TRUE(refused({.shape = {4, 4}, .kind = static_cast<Kind>(99)}, 1, {"99", "kind"}));
  EXPECT_TRUE(refused({.shape = {4, 4}, .precision = static_cast<Precision>(9)}, 1, {"9", "precision"}));
  EXPECT_TRUE(refused({.shape = {4, 4}, .norm = static_cast<Norm>(9)}, 1, {"9", "norm"}));
}

TEST(Validation, RefusesTheProgramOfARankThatDoesNotExist) {
  const Blueprint blueprint = make_blueprint({.shape = {4, 4}}, {.ranks = 2});
  EXPECT_TRUE(throws<BadRequest>([&] { make_program(blueprint, Direction::forward, 2); }, {"rank 2", "0 to 1"}));
  EXPECT_TRUE(throws<BadRequest>([&] { make_program(blueprint, Direction::forward, -1); }, {"rank -1"}));
}

TEST(Validation, RefusesOldArchitectures) {
  EXPECT_TRUE(throws<BadRequest>([] { typical_gpu(70); }, {"sm_70", "sm_75"}));
}

}  // namespace
}  // namespace wefft::test
