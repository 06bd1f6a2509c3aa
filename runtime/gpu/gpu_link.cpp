// Copies between the host's arrays and a GPU.
#include <array>

#include "runtime/backend/host_link.hpp"
#include "runtime/gpu/gpu_backend.hpp"
#include "wefft/host_plan.hpp"

namespace wefft {
namespace {

using cuda::check;

// The caller's next check must not find this call's error.
bool succeeds(cudaError_t result) {
  if (result != cudaSuccess) cudaGetLastError();
  return result == cudaSuccess;
}

class GpuLink : public Link {
 public:
  explicit GpuLink(int gpu) : gpu_(gpu) {
    const cuda::GpuScope scope(gpu);
    stream_ = cuda::make_stream();
    for (cuda::Event& mark : marks_) mark = cuda::make_event();
  }

  std::byte* staging(std::size_t bytes) override {
    const cuda::GpuScope scope(gpu_);
    staging_.resize(bytes);
    return staging_.data();
  }

  std::byte* device_staging(std::size_t bytes) override {
    const cuda::GpuScope scope(gpu_);
    if (void* memory = nullptr; bytes > device_bytes_ && succeeds(cudaMalloc(&memory, bytes))) {
      finish();  // queued copies may still use the old memory
      device_staging_ = Memory(static_cast<std::byte*>(memory), cuda::Destroyer<cudaFree>{gpu_});
      device_bytes_ = bytes;
    }
    return bytes <= device_bytes_ ? device_staging_.get() : nullptr;
  }

  Stream stream() const override { return stream_.get(); }

  void copy(const StridedCopy& copy) override {
    const cuda::GpuScope scope(gpu_);
    enqueue_copy(copy, stream());
  }

  void set_mark(int mark) override {
    const cuda::GpuScope scope(gpu_);
    check(cudaEventRecord(marks_[mark].get(), stream()), "follow a slice");
  }

  void wait(int mark) override {
    const cuda::GpuScope scope(gpu_);
    check(cudaEventSynchronize(marks_[mark].get()), "finish a slice");
  }

 private:
  int gpu_;
  cuda::OwnedStream stream_;
  std::array<cuda::Event, kMarks> marks_;
  PinnedVector<std::byte> staging_;
  Memory device_staging_;
  std::size_t device_bytes_ = 0;
};

// The GPU through which the memory was pinned. The driver tells that without starting the thread's current one.
std::optional<int> gpu_that_pinned(const void* memory) {
  unsigned type = 0;
  int gpu = 0;
  cuda::ask_about<CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL>(
      reinterpret_cast<CUdeviceptr>(memory), type, gpu);
  return type == CU_MEMORYTYPE_HOST ? std::optional(gpu) : std::nullopt;
}

}  // namespace

std::unique_ptr<Link> make_gpu_link(int gpu) { return std::make_unique<GpuLink>(gpu); }

std::size_t free_bytes_on(int gpu) {
  const cuda::GpuScope scope(gpu);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "ask for the free memory");
  return free;
}

bool is_pinned(const void* memory, int gpu) {
  const cuda::GpuScope scope(gpu);
  cudaPointerAttributes attributes{};
  return succeeds(cudaPointerGetAttributes(&attributes, memory)) && attributes.type == cudaMemoryTypeHost;
}

void try_to_pin(void* memory, std::size_t bytes) {
  succeeds(cudaHostRegister(memory, bytes, cudaHostRegisterPortable));
}

void unpin(void* memory) {
  if (gpu_count() == 0) return;
  try {
    if (const std::optional<int> gpu = gpu_that_pinned(memory))
      cuda::release_on(*gpu, [&] { succeeds(cudaHostUnregister(memory)); });
  } catch (const Error&) {
    // CUDA has shut down, and nothing is pinned any more.
  }
}

}  // namespace wefft
