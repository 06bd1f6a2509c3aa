// The parts of a split, the allocator's sharing of memory, and the verifier of schedules.
#include "planner/verify/schedule_verifier.hpp"
#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

TEST(Splits, NumberTheirPartsInTheOrderOfMemory) {
  const Split split{.dim = 2, .parts = 3, .outer = {{0, 2}}};
  const Box whole{{0, 0, 10}, {2, 5, 7}};
  EXPECT_EQ(split.all_parts(), 6);
  EXPECT_EQ(split.part(whole, 0), (Box{{0, 0, 10}, {1, 5, 3}}));
  EXPECT_EQ(split.part(whole, 2), (Box{{0, 0, 15}, {1, 5, 2}}));
  EXPECT_EQ(split.part(whole, 4), (Box{{1, 0, 13}, {1, 5, 2}}));
}

TEST(Splits, KeepTheFieldsOfAMemberTogether) {
  const Split split{.dim = 0, .parts = 2};
  EXPECT_EQ(split.part({{0, 0}, {9, 4}}, 1, {3, 1}), (Box{{6, 0}, {3, 4}}));
  EXPECT_EQ(split.part({{0, 0}, {9, 4}}, 1, {0, 1}), (Box{{0, 0}, {9, 4}}));
}

TEST(Allocator, HoldsOnlyTheSharesOfSumsAndTheirOneMessage) {
  const auto workspace_with = [](int sums) {
    Operator user{.outputs = 0};
    for (int sum = 0; sum < sums; ++sum) user.ports.push_back({"sum" + std::to_string(sum), Role::sum});
    return make_blueprint({.shape = {8, 8}, .pipeline = {user}}, {.ranks = 4}).workspace_bytes();
  };
  constexpr Index kShares = 4 * sizeof(double);
  EXPECT_EQ(workspace_with(1), 2 * kShares);
  EXPECT_EQ(workspace_with(8), 8 * 2 * kShares);
}

// Each test breaks a sound schedule in one way.
class BrokenSchedule : public testing::Test {
 protected:
  testing::AssertionResult refused_as(std::string_view reason) const {
    return throws<InternalError>([&] { verify(schedule, "a_pass"); }, {"after a_pass", reason});
  }

  // Its nodes are a transform, an exchange and a transform.
  Schedule schedule = make_blueprint({.shape = {8, 8}}, kOverNccl.machine(2)).schedules.front();
};

TEST_F(BrokenSchedule, IsSoundAtFirst) {
  ASSERT_EQ(schedule.nodes.size(), 3U);
  EXPECT_NO_THROW(verify(schedule, "a_pass"));
}

TEST_F(BrokenSchedule, NodesOutOfOrder) {
  std::swap(schedule.nodes[0], schedule.nodes[1]);
  EXPECT_TRUE(refused_as("reads a value before it is written"));
}

TEST_F(BrokenSchedule, AValueWrittenTwice) {
  schedule.nodes.push_back(schedule.nodes.back());
  EXPECT_TRUE(refused_as("writes a value that has been written"));
}

TEST_F(BrokenSchedule, NoResult) {
  schedule.nodes.pop_back();
  EXPECT_TRUE(refused_as("no node writes its result"));
}

TEST_F(BrokenSchedule, ATransformAcrossRanks) {
  std::get<Transform>(schedule.nodes[0].as<KernelNode>()->body.front()).dim = 1;
  EXPECT_TRUE(refused_as("split among ranks"));
}

TEST_F(BrokenSchedule, AnExchangeThatConverts) {
  schedule.output(1).element.wire = Wire::bf16;
  EXPECT_TRUE(refused_as("other elements"));
}

TEST_F(BrokenSchedule, OverlapWithOtherChunks) {
  schedule.nodes[1].split = {1, 2};
  schedule.nodes[1].overlaps_previous = true;
  EXPECT_TRUE(refused_as("other chunks"));
}

TEST_F(BrokenSchedule, SlicesThatNothingTakes) {
  schedule.nodes[0].split = {.dim = 1, .parts = 4, .alive = 2};
  EXPECT_TRUE(refused_as("does not take"));
}

}  // namespace
}  // namespace wefft::test
