// Each kind of memory that a caller may give to a plan on a GPU.
#include "runtime/plan/call_checks.hpp"
#include "runtime/plan/state.hpp"
#include "tests/runtime/common.hpp"
#include "tests/runtime/cuda/cuda_tools.hpp"
#include "tests/runtime/cuda/driver_tools.hpp"

namespace wefft::test {
namespace {

class GpuMemory : public testing::Test {
 protected:
  static constexpr std::size_t kBytes = 3 * VirtualPages::kPageBytes;
  static Problem rows() { return {.shape = {1536, 256}, .kind = {Kind::none, c2c}}; }

  void SetUp() override {
    skip_without(Device::gpu);
    if (IsSkipped()) return;
    context_ = Context::local({0});
    plan_ = std::make_unique<Plan>(*context_, rows());
  }

  // Whatever was refused, the GPU still works.
  void TearDown() override {
    if (IsSkipped()) return;
    expect_usable(device_memory().get());
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  }

  static std::shared_ptr<void> device_memory(std::size_t bytes = kBytes) {
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, bytes));
    return {memory, cudaFree};
  }

  static void fill_with_ones(void* array) {
    check_cuda(cudaMemcpy(array, std::vector<Complex>(kBytes / sizeof(Complex), 1).data(), kBytes, cudaMemcpyDefault));
  }

  static void expect_sum_of_last_row(const void* spectrum) {
    std::vector<Complex> values(kBytes / sizeof(Complex));
    check_cuda(cudaDeviceSynchronize());
    check_cuda(cudaMemcpy(values.data(), spectrum, kBytes, cudaMemcpyDefault));
    EXPECT_EQ(values[values.size() - 256], Complex(256));
  }

  void expect_usable(void* array) {
    const std::shared_ptr<void> other = device_memory();
    for (const auto& [source, target] : {std::pair(array, other.get()), std::pair(other.get(), array)}) {
      fill_with_ones(source);
      plan_->forward(source, target);
      expect_sum_of_last_row(target);
    }
  }

  void expect_refused(void* array, std::string_view phrase) {
    EXPECT_TRUE(throws<BadRequest>([&] { plan_->forward(array, other_.get()); }, {"the source", phrase}));
    EXPECT_TRUE(throws<BadRequest>([&] { plan_->forward(other_.get(), array); }, {"the target", phrase}));
    EXPECT_TRUE(throws<BadRequest>([&] { return Workspace(*context_, {array}, kBytes); }, {"the workspace", phrase}));
  }

  std::optional<Context> context_;
  std::unique_ptr<Plan> plan_;
  std::shared_ptr<void> other_ = gpu_count() > 0 ? device_memory() : nullptr;
};

TEST_F(GpuMemory, ThatIsPageableIsRefusedUnlessKernelsReachIt) {
  std::vector<std::byte> pageable(kBytes);
  drivers_memory_map().reaches_pageable(0) ? expect_usable(pageable.data())
                                           : expect_refused(pageable.data(), "pageable");
}

TEST_F(GpuMemory, MayBePinned) {
  void* allocated = nullptr;
  check_cuda(cudaMallocHost(&allocated, kBytes));
  expect_usable(allocated);
  check_cuda(cudaFreeHost(allocated));
  PinnedVector<std::byte> registered(kBytes + 16);
  expect_usable(registered.data() + 8);
}

TEST_F(GpuMemory, ThatWasFreedOrIsTooShortIsRefused) {
  std::shared_ptr<void> array = device_memory();
  void* address = array.get();
  plan_->forward(address, other_.get());
  plan_->forward(other_.get(), address);
  expect_refused(static_cast<std::byte*>(address) + 16, "ends sooner");
  array.reset();
  expect_refused(address, "freed");
  array = device_memory(kBytes - 16);  // most likely at the same address
  expect_refused(array.get(), "ends sooner");
}

TEST_F(GpuMemory, MayComeFromAPool) {
  void* array = nullptr;
  check_cuda(cudaMallocAsync(&array, kBytes, nullptr));
  expect_usable(array);
  expect_refused(static_cast<std::byte*>(array) + (1 << 20), "ends sooner");
  check_cuda(cudaFreeAsync(array, nullptr));
}

TEST_F(GpuMemory, MayBeAllocatedByTheCallersGraph) {
  const OwnedStream stream = make_stream();
  fill_with_ones(other_.get());
  check_cuda(cudaDeviceSynchronize());
  const CallersGraph graph(stream.get(), [&] {
    void* array = nullptr;
    check_cuda(cudaMallocAsync(&array, kBytes, stream.get()));
    void* too_short = static_cast<std::byte*>(array) + 16;
    EXPECT_TRUE(throws<BadRequest>([&] { plan_->forward(other_.get(), too_short, stream.get()); }, {"ends sooner"}));
    plan_->forward(other_.get(), array, stream.get());
    copy_on(stream.get(), other_.get(), array, kBytes);
    check_cuda(cudaFreeAsync(array, stream.get()));
  });
  graph.launch(stream.get());
  expect_sum_of_last_row(other_.get());
}

TEST_F(GpuMemory, MaySpanVirtualMappings) {
  VirtualPages pages(5);
  for (int page = 0; page < 4; ++page) pages.map(page);
  expect_usable(pages.at(0));
  expect_usable(pages.at(0) + 4096 + 8);
  expect_refused(pages.at(2), "ends sooner");
  expect_refused(pages.at(4), "freed");

  const Blueprint with_nccl = make_blueprint({.shape = {1024, 512}, .decomposition = slab}, {2, Ranks::gpu_processes},
                                             {.transport = Transport::nccl});
  const auto lend_to_nccl = [&](void* workspace) {
    check_workspace_for_nccl(with_nccl, drivers_memory_map(), 0, workspace);
  };
  ASSERT_LE(with_nccl.schedules[0].workspace_bytes, 4 * VirtualPages::kPageBytes);
  EXPECT_NO_THROW(lend_to_nccl(device_memory(2 * kBytes).get()));
  EXPECT_TRUE(throws<BadRequest>([&] { lend_to_nccl(pages.at(0)); }, {"virtual mappings"}));
}

TEST_F(GpuMemory, ThatIsVirtualNeedsAccessToEachPage) {
  VirtualPages pages(3);
  for (int page = 0; page < 3; ++page) pages.map(page);
  plan_->forward(other_.get(), pages.at(0));
  plan_->forward(pages.at(0), other_.get());
  context_->synchronize();
  pages.grant(2, CU_MEM_ACCESS_FLAGS_PROT_NONE);
  expect_refused(pages.at(0), "no access");
  pages.grant(2, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  pages.map(1, CU_MEM_ACCESS_FLAGS_PROT_NONE);
  expect_refused(pages.at(0), "no access");

  pages.grant(1, CU_MEM_ACCESS_FLAGS_PROT_READ);
  EXPECT_TRUE(throws<BadRequest>([&] { plan_->forward(other_.get(), pages.at(0)); }, {"may only read"}));
  EXPECT_NO_THROW(plan_->forward(pages.at(0), other_.get()));
  context_->synchronize();
  pages.grant(1, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  expect_usable(pages.at(0));
}

TEST_F(GpuMemory, IsRefusedOnTheHost) {
  std::vector<std::byte> host(kBytes);
  HostPlan streamed(*context_, rows());
  EXPECT_TRUE(throws<BadRequest>([&] { streamed.forward(host, other_.get()); }, {"the target is on a GPU"}));
  if (!WEFFT_HAVE_CPU) return;
  EXPECT_TRUE(throws<BadRequest>([&] { return Workspace(Context::cpu(), {other_.get()}, 256); }, {"is on a GPU"}));
}

TEST_F(GpuMemory, WithGapsIsStagedPlaneByPlane) {
  const Context context = local_context(Device::gpu, 2);
  const Storage ghosted{.ghosts = {1, 1, 2}};
  for (bool is_in_place : {false, true}) {
    const Problem problem{.shape = {4, 6, 8},
                          .precision = f32,
                          .batch = 2,
                          .decomposition = slab,
                          .in_place = is_in_place,
                          .input = ghosted,
                          .output = ghosted};
    Plan plan(context, problem);
    Trial trial(context, plan, problem, Direction::forward, random_source(problem, Direction::forward, 1), 1);
    const OwnedStream stream = make_stream();
    trial.run(plan, stream.get());
    trial.expect_right();
    EXPECT_NE(detail::Access::state(plan)->stand_ins[0][0], nullptr);

    const CallersGraph graph(stream.get(), [&] { trial.run(plan, stream.get()); });
    trial.reset();
    graph.launch(stream.get());
    trial.expect_right();
  }
}

}  // namespace
}  // namespace wefft::test
