// What wefft leaves alone: the caller's CUDA context, and the caller's other threads.
#include <atomic>
#include <future>

#include "runtime/plan/state.hpp"
#include "tests/runtime/common.hpp"
#include "tests/runtime/cuda/cuda_tools.hpp"
#include "tests/runtime/cuda/driver_tools.hpp"

namespace wefft::test {
namespace {

class GpuThreads : public testing::Test {
 protected:
  void SetUp() override { skip_without(Device::gpu); }

  // Stands for work that waits for another process. It gives up in the end, so that a failure cannot hang the test.
  void hold(cudaStream_t stream) {
    const auto wait = [](void* test) {
      GpuThreads& self = *static_cast<GpuThreads*>(test);
      self.gave_up_ = self.release_.get_future().wait_for(std::chrono::seconds(20)) != std::future_status::ready;
    };
    check_cuda(cudaLaunchHostFunc(stream, wait, this));
  }

  std::promise<void> release_;
  std::atomic<bool> gave_up_ = false;
};

TEST_F(GpuThreads, KeepTheirOwnContext) {
  const CallersDriver driver;
  check_cuda(cudaSetDevice(0));
  std::async(std::launch::async, [&] {
    CUcontext own = nullptr;
    check_driver(driver.create_context(&own, 0, 0));
    const auto current = [&] {
      CUcontext context = nullptr;
      check_driver(driver.cuCtxGetCurrent(&context));
      return context;
    };
    {
      const Context context = local_context(Device::gpu, 2);
      Plan plan(context, small_slabs());
      EXPECT_EQ(current(), own);
      expect_right(context, plan, small_slabs());
      EXPECT_EQ(current(), own);
    }
    EXPECT_EQ(current(), own);
    check_driver(driver.cuCtxDestroy_v2(own));
  }).get();
}

TEST_F(GpuThreads, MayCaptureWhileAnotherWaitsForTheGpu) {
  const Context waiting = Context::local({0});
  const Context working = Context::local({0});
  Plan plan(working, small_slabs(), {.engine = Engine::cufft});
  Trial usual(working, plan, small_slabs(), Direction::forward);
  Trial fresh(working, plan, small_slabs(), Direction::forward);
  const OwnedStream streams[] = {make_stream(), make_stream()};
  usual.run(plan, streams[1].get());
  working.synchronize();

  hold(streams[0].get());
  std::future<void> captured;
  // Giving cuFFT new arrays captures it again.
  detail::Access::state(waiting)->backend->synchronize([&] {
    if (captured.valid()) return;
    captured = std::async(std::launch::async, [&] {
      fresh.run(plan, streams[1].get());
      release_.set_value();
    });
  });
  captured.get();
  EXPECT_FALSE(gave_up_);
  fresh.expect_right();
}

TEST_F(GpuThreads, MayBreakOffAWait) {
  const Context context = Context::local({0});
  const OwnedStream stream = make_stream();
  hold(stream.get());
  const auto interrupt = [] { throw BadRequest("interrupted"); };
  EXPECT_TRUE(throws<BadRequest>([&] { detail::Access::state(context)->backend->synchronize(interrupt); }));
  release_.set_value();
  context.synchronize();
  EXPECT_EQ(cudaStreamQuery(stream.get()), cudaSuccess);
  EXPECT_FALSE(gave_up_);
}

}  // namespace
}  // namespace wefft::test
