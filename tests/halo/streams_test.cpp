// A halo's start and finish on the caller's streams, and in its graphs.
#include "tests/halo/halo_trial.hpp"
#include "tests/halo/random_halo.hpp"
#include "tests/runtime/common.hpp"
#include "tests/runtime/cuda/cuda_tools.hpp"

namespace wefft::test {
namespace {

class GpuHalo : public testing::Test {
 protected:
  void SetUp() override { skip_without(Device::gpu); }

  static Context ranks_on_one_gpu(int ranks) { return Context::local(std::vector(ranks, 0)); }
  static auto clear_on(cudaStream_t stream) {
    return [stream](void* element, std::size_t bytes) { check_cuda(cudaMemsetAsync(element, 0, bytes, stream)); };
  }
};

TEST_F(GpuHalo, StartFollowsEachRanksStreamAndEachFollowsTheFinish) {
  const Context context = ranks_on_one_gpu(4);
  const std::array streams{make_stream(), make_stream(), make_stream(), make_stream()};
  for (Transport transport : {Transport::peer, Transport::copy}) {
    Plan plan(context, brick_halo({2, 2}), {.transport = transport});
    for (Direction direction : {Direction::forward, Direction::backward}) {
      HaloTrial trial(context, plan);
      std::vector<Arguments> arguments = trial.arguments();
      std::vector<Stream> raw;
      for (int local = 0; local < 4; ++local) raw.push_back(arguments[local].stream = streams[local].get());
      const auto clear_cells = [&](std::int64_t depth, int delayed_rank) {
        int local = 0;
        delay(raw[delayed_rank]);
        trial.clear_cell(depth, [&](void* element, std::size_t bytes) { clear_on(raw[local++])(element, bytes); });
      };
      clear_cells(0, 2);
      plan.start(direction, arguments);
      if (direction == Direction::backward) clear_cells(1, 3);
      plan.finish(raw);
      trial.expect(direction);
      clear_cells(direction == Direction::backward ? 0 : 1, 0);
      EXPECT_TRUE(trial.is_right());
    }
  }
}

TEST_F(GpuHalo, TheCallersGraphHoldsStartWorkAndFinish) {
  const Context context = ranks_on_one_gpu(4);
  const OwnedStream stream = make_stream();
  for (Transport transport : {Transport::peer, Transport::copy}) {
    Plan plan(context, brick_halo({2, 2}), {.transport = transport});
    HaloTrial trial(context, plan);
    const CallersGraph graph(stream.get(), [&] {
      plan.start(Direction::backward, trial.arguments(stream.get()));
      trial.clear_cell(0, clear_on(stream.get()));
      plan.finish(stream.get());
      plan.start(Direction::forward, trial.arguments(stream.get()));
      plan.finish(stream.get());
      plan.execute(Direction::backward, trial.arguments(stream.get()));
    });
    for (int replay = 0; replay < 3; ++replay) {
      graph.launch(stream.get());
      trial.clear_cell(0, [](void*, std::size_t) {});
      for (Direction direction : {Direction::backward, Direction::forward, Direction::backward})
        trial.expect(direction);
    }
    EXPECT_TRUE(trial.is_right());
    expect_right_halo(context, plan);
  }
}

TEST_F(GpuHalo, AFinishInAnotherCaptureIsRefused) {
  const Context context = ranks_on_one_gpu(4);
  const OwnedStream stream = make_stream();
  Plan plan(context, brick_halo({2, 2}));
  HaloTrial trial(context, plan);
  plan.start(Direction::forward, trial.arguments(stream.get()));
  EXPECT_TRUE(
      throws<BadRequest>([&] { CallersGraph(stream.get(), [&] { plan.finish(stream.get()); }); }, {"one capture"}));
  expect_right_halo(context, plan);
}

// The second batch member lies beyond 2^31 elements.
TEST_F(GpuHalo, OffsetsBeyond31Bits) {
  const Context context = ranks_on_one_gpu(1);
  constexpr std::int64_t kFar = (std::int64_t{1} << 31) + 8;
  Plan plan(context, {.shape = {3},
                      .batch = 2,
                      .input = {.blocks = {{.box = {{0}, {3}}, .batch_stride = kFar}}, .ghosts = {1}},
                      .element_bytes = 2,
                      .halo = Halo{}});
  auto u = plan.make_input<std::int16_t>();
  using Line = std::array<std::int16_t, 5>;
  Line line{0, 1, 2, 3, 0};
  check_cuda(cudaMemcpy(u.data() + kFar, line.data(), sizeof line, cudaMemcpyDefault));
  plan.forward(u, u);
  check_cuda(cudaMemcpy(line.data(), u.data() + kFar, sizeof line, cudaMemcpyDefault));
  EXPECT_EQ(line, (Line{3, 1, 2, 3, 1}));
}

}  // namespace
}  // namespace wefft::test
