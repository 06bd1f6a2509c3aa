#include "runtime/gpu/gpu_backend.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "planner/base/fail.hpp"
#include "planner/problem/names.hpp"
#include "runtime/team/launcher.hpp"

namespace wefft {
namespace {

using cuda::attribute;
using cuda::check;

// CUDA releases what a graph held on a thread that may not call CUDA, so it waits here for the next allocation.
struct Released {
  std::mutex mutex;
  std::vector<std::shared_ptr<void>> owners;
};

Released& released() {
  static auto* const kNeverDestroyed = new Released;  // CUDA may be gone when the process ends
  return *kNeverDestroyed;
}

void destroy_released() {
  std::vector<std::shared_ptr<void>> owners;
  const std::lock_guard lock(released().mutex);
  owners.swap(released().owners);
}

cudaDeviceProp properties_of(int gpu) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, gpu), "read the GPU's properties");
  return properties;
}

int arch_of(int gpu) {
  return 10 * attribute(cudaDevAttrComputeCapabilityMajor, gpu) + attribute(cudaDevAttrComputeCapabilityMinor, gpu);
}

Gpu ask_driver_about(int gpu) {
  const Gpu typical = typical_gpu(arch_of(gpu));
  // The memory makes two transfers a cycle. A device that does not tell its clock gets the data sheet's figure.
  const Index memory_hz = Index{1000} * attribute(cudaDevAttrMemoryClockRate, gpu);
  const Index memory_bytes_per_s = 2 * memory_hz * attribute(cudaDevAttrGlobalMemoryBusWidth, gpu) / 8;
  return {typical.arch,
          attribute(cudaDevAttrMultiProcessorCount, gpu),
          attribute(cudaDevAttrMaxThreadsPerMultiProcessor, gpu),
          attribute(cudaDevAttrMaxBlocksPerMultiprocessor, gpu),
          attribute(cudaDevAttrMaxRegistersPerMultiprocessor, gpu),
          attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, gpu),
          attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu),
          attribute(cudaDevAttrL2CacheSize, gpu),
          memory_bytes_per_s > 0 ? memory_bytes_per_s : typical.memory_bytes_per_s,
          typical.peer_bytes_per_s,
          typical.host_bytes_per_s};
}

void require_gpu() {
  if (const std::string reason = why_no_gpu(); !reason.empty()) throw Unsupported(reason);
}

}  // namespace

int gpu_count() {
  int gpus = 0;
  return cudaGetDeviceCount(&gpus) == cudaSuccess ? gpus : 0;
}

std::string why_no_gpu() {
  int gpus = 0;
  const cudaError_t error = cudaGetDeviceCount(&gpus);
  if (error == cudaSuccess && gpus > 0) return {};
  return fmt::format(
      "there is no usable GPU ({}); check the NVIDIA driver for CUDA {} and CUDA_VISIBLE_DEVICES, or use the CPU",
      cudaGetErrorString(error), CUDART_VERSION / 1000);
}

int current_gpu() {
  require_gpu();
  return cuda::gpu_in_use();
}

int select_gpu() {
  if (gpu_count() == 0) return -1;
  const int gpu = rank_on_node() % gpu_count();
  check(cudaSetDevice(gpu), "use the GPU");
  return gpu;
}

Gpu describe_gpu(int gpu) {
  // The driver takes milliseconds to tell the memory's clock.
  static std::mutex mutex;
  static std::map<int, Gpu> known;
  const std::lock_guard lock(mutex);
  if (!known.contains(gpu)) known[gpu] = ask_driver_about(gpu);
  return known[gpu];
}

std::string identify_gpu(int gpu) {
  const cudaDeviceProp properties = properties_of(gpu);
  return fmt::format("{} at {:04x}:{:02x}:{:02x}", properties.name, properties.pciDomainID, properties.pciBusID,
                     properties.pciDeviceID);
}

void GpuWorkspaceLock::acquire(cudaStream_t stream, const cuda::CaptureState& capture) {
  const bool captured = capture.graph != nullptr;
  if (captured && last_capture_ == capture.id)
    return check(cudaStreamWaitEvent(stream, captured_.get()), "wait for the workspace");
  check(cudaStreamWaitEvent(stream, passed_.get(), captured ? cudaEventWaitExternal : 0), "wait for the workspace");
}

void GpuWorkspaceLock::release(cudaStream_t stream, const cuda::CaptureState& capture) {
  const bool captured = capture.graph != nullptr;
  check(cudaEventRecordWithFlags(passed_.get(), stream, captured ? cudaEventRecordExternal : 0),
        "release the workspace");
  if (!captured) return;
  check(cudaEventRecord(captured_.get(), stream), "release the workspace");
  last_capture_ = capture.id;
}

void GpuBackend::keep_alive_in(cudaGraph_t graph, std::shared_ptr<void> owner) {
  // Ranks drop their graphs at different times, and closing a link waits for the others.
  if (link_) link_->keep_open();
  cuda::call_when_destroyed(graph, [owner = std::move(owner)]() mutable {
    const std::lock_guard lock(released().mutex);
    released().owners.push_back(std::move(owner));
  });
}

GpuBackend::GpuBackend(Team& team, const std::vector<int>& gpus, ncclComm* callers_nccl)
    : team_(team), distinct_gpus_(gpus.begin(), gpus.end()), has_callers_nccl_(callers_nccl != nullptr) {
  require_gpu();
  for (int gpu : distinct_gpus_) {
    if (gpu < 0 || gpu >= gpu_count())
      fail<BadRequest>("there is no GPU {}; this process sees 0 to {}", gpu, gpu_count() - 1);
  }
  for (int gpu : gpus) {
    const cuda::GpuScope scope(gpu);
    ranks_.push_back({gpu, cuda::make_stream(), cuda::make_urgent_stream(), cuda::make_stream(), cuda::make_stream(),
                      cuda::make_event()});
  }
  if (callers_nccl != nullptr) link_ = make_nccl_link(team, gpus.front(), callers_nccl);
}

NcclReadiness GpuBackend::nccl_readiness() const {
  if (has_callers_nccl_) return {{}, std::to_string(team_.rank())};
  try {
    nccl_version();
    // NCCL takes ranks with different values of NCCL_HOSTID to be on different nodes.
    const char* host = std::getenv("NCCL_HOSTID");
    return {{}, gpu_id() + (host != nullptr ? host : "")};
  } catch (const Error& error) {
    return {error.what(), {}};
  }
}

std::string GpuBackend::gpu_id() const {
  const cudaDeviceProp properties = properties_of(ranks_.front().gpu);
  return {properties.uuid.bytes, sizeof properties.uuid.bytes};
}

Gpu GpuBackend::gpu() const {
  Gpu least = describe_gpu(*distinct_gpus_.begin());
  for (int gpu : distinct_gpus_) {
    const Gpu other = describe_gpu(gpu);
    least = map_limits(least, [&](auto limit, Index own) { return std::min<Index>(own, other.*limit); });
  }
  return least;
}

std::string GpuBackend::name() const {
  const cudaDeviceProp properties = properties_of(ranks_.front().gpu);
  return distinct_gpus_.size() == 1 ? properties.name
                                    : fmt::format("{} GPUs ({})", distinct_gpus_.size(), properties.name);
}

std::unique_ptr<Compiler> GpuBackend::compiler(int local) const {
  return make_nvrtc_compiler(arch_of(ranks_[local].gpu));
}

Memory GpuBackend::allocate(int local, std::size_t bytes) {
  destroy_released();
  return allocate_without_freeing(local, bytes);
}

Memory GpuBackend::allocate_without_freeing(int local, std::size_t bytes) const {
  if (bytes == 0) return {};
  const cuda::GpuScope scope(ranks_[local].gpu);
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), fmt::format("allocate {} bytes ({}) on GPU {}", bytes,
                                                readable_bytes(static_cast<Index>(bytes)), ranks_[local].gpu));
  return {static_cast<std::byte*>(memory), cuda::Destroyer<cudaFree>{ranks_[local].gpu}};
}

std::optional<MemoryLevel> GpuBackend::memory_level(int local) const {
  destroy_released();
  const cuda::GpuScope scope(ranks_[local].gpu);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "ask for the free memory");
  return MemoryLevel{static_cast<Index>(free), static_cast<Index>(total)};
}

Memory GpuBackend::allocate_for_call(int local, std::size_t bytes) {
  const cuda::GpuScope scope(ranks_[local].gpu);
  const cuda::RelaxedCaptureScope relaxed;
  return allocate(local, bytes);
}

void GpuBackend::copy(int local, void* to, const void* from, std::size_t bytes) {
  // A rank's block may be written from any of the context's GPUs, on any stream.
  synchronize([this] { team_.watchdog().check_interrupt(); });
  const cuda::GpuScope scope(ranks_[local].gpu);
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, ranks_[local].stream.get()), "copy an array");
  check(cudaStreamSynchronize(ranks_[local].stream.get()), "copy an array");
}

void GpuBackend::synchronize(const std::function<void()>& poll) {
  for (int gpu : distinct_gpus_) {
    const cuda::GpuScope scope(gpu);
    cuda::synchronize_gpu(poll);
  }
}

void GpuBackend::begin_planning() {
  const cuda::GpuScope scope(ranks_.front().gpu);
  // The stream is idle, but CUDA refuses to wait while this thread's capture forbids what planning needs.
  check(cudaStreamSynchronize(ranks_.front().stream.get()), "make a plan");
}

void GpuBackend::open_nccl() {
  if (!link_) link_ = make_nccl_link(team_, ranks_.front().gpu, nullptr);
}

double GpuBackend::time_nccl(const detail::Transfer& send, const detail::Transfer& receive, const Memory& memory) {
  return link_->time(send, receive, memory);
}

void GpuBackend::drop_nccl() {
  if (link_) link_->abandon();
  link_.reset();
}

std::unique_ptr<WorkspaceLock> GpuBackend::make_workspace_lock() {
  const cuda::GpuScope scope(ranks_.front().gpu);
  return std::make_unique<GpuWorkspaceLock>();
}

std::unique_ptr<Backend> make_gpu_backend(Team& team, const std::vector<int>& gpus, ncclComm* callers_nccl) {
  return std::make_unique<GpuBackend>(team, gpus, callers_nccl);
}

}  // namespace wefft
