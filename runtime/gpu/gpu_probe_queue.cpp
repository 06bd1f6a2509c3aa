// The GPU back end's part in trying the links between peers.
#include "runtime/gpu/gpu_signals.hpp"
#include "runtime/gpu/gpu_tasks.hpp"

namespace wefft {
namespace {

constexpr int kProbeThreads = 256;
constexpr std::size_t kProbeBlockBytes = std::size_t{16} * kProbeThreads;

// Each thread copies 16 bytes. It is PTX, which the driver compiles, since a context must start without NVRTC.
constexpr const char* kProbeKernel = R"(
.version 6.3
.target sm_75
.address_size 64
.visible .entry wefft_probe(.param .u64 to_array, .param .u64 from_array) {
  .reg .u32 block, thread, item, a, b, c, d;
  .reg .u64 to, from;
  mov.u32 block, %ctaid.x;
  mov.u32 thread, %tid.x;
  mad.lo.u32 item, block, 256, thread;
  ld.param.u64 to, [to_array];
  ld.param.u64 from, [from_array];
  mad.wide.u32 to, item, 16, to;
  mad.wide.u32 from, item, 16, from;
  ld.global.v4.u32 {a, b, c, d}, [from];
  st.global.v4.u32 [to], {a, b, c, d};
  ret;
}
)";

class GpuProbeQueue : public ProbeQueue {
 public:
  // `gpu` must be current.
  GpuProbeQueue(int gpu, std::span<std::byte> flags) : gpu_(gpu) {
    if (!flags.empty()) signals_.emplace(flags);
  }

  ~GpuProbeQueue() override {
    cuda::release_on(gpu_, [&] {
      signals_.reset();
      kernel_.reset();
    });
  }

  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    const cuda::GpuScope scope(gpu_);
    if (!kernel_) kernel_.emplace(KernelSource{"wefft_probe", {}, kProbeThreads}, kProbeKernel);
    const auto blocks = static_cast<unsigned>(bytes / kProbeBlockBytes);
    std::array<void*, 2> arguments{&to, &from};
    cuda::check(kernel_->launch(blocks, arguments.data(), stream_.get()), "try a link");
  }

  void signal(std::span<const FlagOperation> operations) override {
    const cuda::GpuScope scope(gpu_);
    signals_.value().enqueue(operations, stream_.get());
  }

  std::function<bool()> mark() override {
    return [gpu = gpu_, event = std::make_shared<cuda::Event>(record())] {
      const cuda::GpuScope scope(gpu);
      return cuda::has_passed(event->get());
    };
  }

  double seconds_to_copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    const cuda::GpuScope scope(gpu_);
    copy(to, from, bytes);  // this keeps the GPU busy while the host launches the copy that is timed
    const cuda::Event start = record();
    copy(to, from, bytes);
    const cuda::Event end = record();
    cuda::check(cudaEventSynchronize(end.get()), "time a link");
    return cuda::elapsed_ms(start.get(), end.get()) / 1e3;
  }

 private:
  cuda::Event record() const {
    const cuda::GpuScope scope(gpu_);
    cuda::Event event = cuda::make_event(cudaEventDefault);
    cuda::check(cudaEventRecord(event.get(), stream_.get()), "try a link");
    return event;
  }

  int gpu_;
  cuda::OwnedStream stream_ = cuda::make_stream();
  std::optional<GpuKernel> kernel_;
  std::optional<GpuSignals> signals_;
};

}  // namespace

std::unique_ptr<ProbeQueue> GpuBackend::make_probe_queue(int local, std::span<std::byte> flags) {
  const cuda::GpuScope scope(ranks_[local].gpu);
  return std::make_unique<GpuProbeQueue>(ranks_[local].gpu, flags);
}

bool GpuBackend::open_peer(int local, int other) {
  const cuda::GpuScope scope(ranks_[local].gpu);
  if (ranks_[local].gpu == ranks_[other].gpu) return true;
  int possible = 0;
  cuda::check(cudaDeviceCanAccessPeer(&possible, ranks_[local].gpu, ranks_[other].gpu), "ask for peer access");
  if (possible == 0) return false;
  const cudaError_t result = cudaDeviceEnablePeerAccess(ranks_[other].gpu, 0);
  cudaGetLastError();
  return result == cudaSuccess || result == cudaErrorPeerAccessAlreadyEnabled;
}

void GpuBackend::close_peer(int local, int other) {
  const cuda::GpuScope scope(ranks_[local].gpu);
  cudaDeviceDisablePeerAccess(ranks_[other].gpu);
  cudaGetLastError();
}

}  // namespace wefft
