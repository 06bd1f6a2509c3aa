// The rounds, places and GPUs that the planner chooses for host arrays, and what the verifier makes of faults in them.
#include <algorithm>

#include "planner/streaming/streaming_blueprint.hpp"
#include "planner/verify/verifier.hpp"
#include "tests/host/host_trial.hpp"

namespace wefft::test {
namespace {

constexpr Index kMiB = Index{1} << 20;
constexpr Index kGiB = Index{1} << 30;

StreamingSchedule schedule_under(Index limit, const Problem& problem, Direction direction = Direction::forward) {
  return make_streaming_blueprint(problem, {.memory_limit = limit}).schedule(direction);
}

// The bytes that the array between the first two rounds takes on each GPU.
Index held_bytes_of(const StreamingSchedule& schedule) {
  const Place& place = schedule.values[schedule.nodes.at(2).outputs.front()].place;
  return place.buffer == Buffer::workspace ? place.bytes : 0;
}

TEST(HostRounds, AreAsFewAsTheLimitAllows) {
  const Problem cube{.shape = {1024, 1024, 1024}};
  const StreamingSchedule usual = schedule_under(2 * kGiB, cube);
  EXPECT_EQ(usual.rounds.size(), 2U);
  EXPECT_EQ(usual.scratch_bytes, 0);
  EXPECT_LE(usual.workspace_bytes, 2 * kGiB);
  EXPECT_EQ(schedule_under(32 * kMiB, {.shape = {256, 256, 256}}).rounds.size(), 2U);
  EXPECT_EQ(schedule_under(32 * kMiB, cube).rounds.size(), 3U);
  EXPECT_EQ(schedule_under(2 * kGiB, {.shape = {128, 128, 128}, .batch = 512}).rounds.size(), 1U);
  EXPECT_EQ(schedule_under(2 * kGiB, {.shape = {32, 32, 32, 32, 32, 32}}).rounds.size(), 2U);
  EXPECT_EQ(schedule_under(2 * kGiB, {.shape = {Index{1} << 32}}).rounds.size(), 2U);
  EXPECT_EQ(schedule_under(2 * kGiB, {.shape = {Index{1} << 32}, .kind = r2c}).rounds.size(), 2U);
  EXPECT_EQ(schedule_under(2 * kGiB, convolution(cube)).rounds.size(), 3U);
}

TEST(HostRounds, CopyLongRuns) {
  for (const Problem& problem :
       {Problem{.shape = {2048, 2048, 1536}, .in_place = true}, Problem{.shape = {65536, 65536}},
        Problem{.shape = {900, 1000, 1100}, .kind = r2c, .input = {.order = fortran_order}}}) {
    for (const SlicedRound& round : schedule_under(2 * kGiB, problem).rounds) EXPECT_GE(round.shortest_run(), 4096);
  }
}

TEST(HostPlaces, AnArrayThatFitsStaysOnTheGpusBetweenRounds) {
  const Problem problem{.shape = {1024, 1024, 1024}};
  EXPECT_EQ(held_bytes_of(schedule_under(17 * kGiB, problem)), 16 * kGiB);
  const auto on_four = [&](bool are_peers) {
    return make_streaming_blueprint(problem, {.gpus = 4, .are_peers = are_peers, .memory_limit = 5 * kGiB})
        .schedules[0];
  };
  EXPECT_EQ(held_bytes_of(on_four(true)), 4 * kGiB);
  EXPECT_EQ(held_bytes_of(on_four(false)), 0);
  EXPECT_EQ(on_four(false).gpus, 4);
}

TEST(HostPlaces, ScratchIsOnlyForWhatTheCallersArraysCannotHold) {
  Problem problem{.shape = {512, 512, 512}, .kind = r2c};
  const auto scratch = [&](Direction direction) {
    return schedule_under(256 * kMiB, problem, direction).scratch_bytes;
  };
  EXPECT_EQ(scratch(Direction::forward), 0);
  EXPECT_EQ(scratch(Direction::backward), 512LL * 512 * 257 * 16);
  problem.overwrite_source = true;
  EXPECT_EQ(scratch(Direction::backward), 0);
  problem.in_place = true;
  EXPECT_EQ(scratch(Direction::forward) + scratch(Direction::backward), 0);
}

TEST(HostGpus, ASmallArrayTakesOneAndSaysSo) {
  const StreamingMachine eight{.gpus = 8, .memory_limit = 70 * kGiB};
  const StreamingBlueprint small = make_streaming_blueprint({.shape = {64, 64, 64}}, eight);
  EXPECT_EQ(small.schedules[0].gpus, 1);
  EXPECT_NE(describe(small, Direction::forward).find("1 of the 8 GPUs: more would be slower"), std::string::npos);
  EXPECT_EQ(make_streaming_blueprint({.shape = {512, 512, 512}}, eight).schedules[0].gpus, 8);
}

TEST(HostRefusals, SayWhatIsNeeded) {
  const auto refuses = [](const Problem& problem, Index limit, std::string_view phrase) {
    return throws<BadRequest>([&] { schedule_under(limit, problem); }, {phrase});
  };
  EXPECT_TRUE(refuses({.shape = {256, 256, 256}}, 1024, "needs at least 16384 bytes"));
  EXPECT_TRUE(refuses({.shape = {1024, 1024, 1024}}, 100'000, "131072 slices"));
  EXPECT_TRUE(refuses({.shape = {Index{1} << 32, 2}}, kGiB, "the problem's one axis"));
  EXPECT_TRUE(refuses({.shape = {8, 8}, .input = {.ghosts = {1}}, .halo = Halo{}}, kGiB, "halo"));
  EXPECT_TRUE(refuses({.shape = {8, 8}, .input = {.blocks = {{}, {}}}}, kGiB, "one block"));
}

TEST(HostPrograms, TheVerifierFindsEachMissingWaitBetweenQueues) {
  const StreamingBlueprint blueprint =
      make_streaming_blueprint({.shape = {8, 8, 8}, .in_place = true}, {.memory_limit = 6000});
  const Program right = make_streaming_program(blueprint, Direction::forward);
  verify(right);
  int dropped = 0;
  for (int step = 0; step < count(right.steps); ++step) {
    for (int wait = 0; wait < count(right.steps[step].after); ++wait) {
      if (right.steps[right.steps[step].after[wait].step].label == right.steps[step].label) continue;
      Program wrong = right;
      wrong.steps[step].after.erase(wrong.steps[step].after.begin() + wait);
      EXPECT_TRUE(throws<InternalError>([&] { verify(wrong); })) << "step " << step << ", wait " << wait;
      ++dropped;
    }
  }
  EXPECT_GT(dropped, 40);
}

}  // namespace
}  // namespace wefft::test
