// Chunks: how much of a program they overlap, and what they cost.
#include <algorithm>
#include <map>

#include "planner/model/cost.hpp"
#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

Program chunked(const Problem& problem, Setting setting, const Choices& choices = {},
                Direction direction = Direction::forward) {
  return make_program(make_blueprint(problem, setting.machine(8), choices), direction, 0);
}

// The modelled time of a rank whose steps take as long as their bytes, and whose links together take as long as its
// kernels. 1 is no overlap, and 0.5 the most.
double share_of_serial_time(const Program& program) {
  std::map<bool, double> totals;
  const auto bytes = [&](const Step& step) {
    const Cost cost = cost_of(program, step);
    return static_cast<double>(step.is_exchange() ? cost.sent_bytes : cost.memory_bytes);
  };
  for (const Step& step : program.steps) totals[step.is_exchange()] += bytes(step);
  std::vector<double> ends;
  for (const Step& step : program.steps) {
    double start = 0;
    for (const Dependency& after : step.after) start = std::max(start, ends[after.step]);
    ends.push_back(start + bytes(step) / totals[step.is_exchange()] / 2);
  }
  return ends.back();
}

TEST(Overlap, HidesTheWorkOnBothSidesOfPencilExchanges) {
  for (Direction direction : kBothWays) {
    for (Kind kind : {c2c, r2c}) {
      const Problem problem{.shape = {512, 512, 512}, .kind = kind, .decomposition = {4, 2}};
      const Program whole = chunked(problem, kOverNccl, {.chunks = 1}, direction);
      const Program program = chunked(problem, kOverNccl, {}, direction);
      EXPECT_DOUBLE_EQ(share_of_serial_time(whole), 1);
      EXPECT_LT(share_of_serial_time(program), 0.7);
      EXPECT_EQ(cost_of(program).sweeps, 3);
      EXPECT_EQ(cost_of(program).sent_bytes, cost_of(whole).sent_bytes);
      EXPECT_LE(program.workspace_bytes, 3 * program.largest_block_bytes);
    }
  }
}

// The last axis needs all of every line, so at most two of the three sweeps can be hidden.
TEST(Overlap, HidesTwoSweepsOfSlabs) {
  for (Direction direction : kBothWays) {
    const Program program = chunked({.shape = {512, 512, 512}, .decomposition = slab}, kOverNccl, {}, direction);
    EXPECT_NEAR(share_of_serial_time(program), (1 + 1.0 / 3 + 2.0 / 3 / 8) / 2, 1e-6);
  }
}

TEST(Overlap, RunsABatchThroughAllItsStages) {
  for (Engine engine : {Engine::generated, Engine::cufft}) {
    const Problem problem{.shape = {256, 256, 256}, .batch = 8, .decomposition = slab};
    const Program program = chunked(problem, kOverNccl, using_engine(engine));
    EXPECT_TRUE(
        std::all_of(program.steps.begin(), program.steps.end(), [](const Step& step) { return step.chunks == 8; }));
    EXPECT_LT(share_of_serial_time(program), 0.6);
  }
}

TEST(Overlap, GoesWithPeerStores) {
  const Program program = chunked({.shape = {512, 512, 512}, .decomposition = slab}, {Ranks::gpu_processes, 4});
  EXPECT_LT(share_of_serial_time(program), 0.72);
  EXPECT_LE(program.workspace_bytes, 3 * program.largest_block_bytes);
}

TEST(Overlap, IsLeftOutWhereItCannotPay) {
  const auto is_whole = [](const Program& program) {
    return std::all_of(program.steps.begin(), program.steps.end(), [](const Step& step) { return step.chunks == 1; });
  };
  const Problem large{.shape = {512, 512, 512}};
  EXPECT_TRUE(is_whole(chunked({.shape = {64, 64, 64}}, kOverNccl)));
  EXPECT_TRUE(is_whole(chunked(large, {}, {.transport = Transport::copy})));
  EXPECT_FALSE(is_whole(chunked(large, {Ranks::local, 1})));
}

TEST(Overlap, RefusesChunksPastTheLimit) {
  for (int chunks : {0, 65}) {
    EXPECT_TRUE(throws<BadRequest>([&] { chunked({.shape = {8, 8}}, kOverNccl, {.chunks = chunks}); }, {"1 to 64"}));
  }
}

}  // namespace
}  // namespace wefft::test
