// Copies between the host's arrays and a GPU.
#include <array>
#include <limits>

#include "runtime/gpu/cuda.hpp"
#include "runtime/host/link.hpp"
#include "wefft/host_plan.hpp"

namespace wefft {
namespace {

using cuda::check;

// Of cudaMemcpy2D.
constexpr Index kLargestPitch = std::numeric_limits<int>::max();

class GpuLink : public Link {
 public:
  explicit GpuLink(int gpu) : gpu_(gpu) {
    const cuda::GpuScope scope(gpu);
    stream_ = cuda::make_stream();
    for (cuda::Event& mark : marks_) mark = cuda::make_event();
  }

  GpuLink(const GpuLink&) = delete;
  GpuLink& operator=(const GpuLink&) = delete;

  // Pinning and unpinning start the thread's current GPU, which must not be one that the plan leaves alone.
  ~GpuLink() override {
    cuda::release_on(gpu_, [&] { staging_ = PinnedVector<std::byte>(); });
  }

  std::byte* staging(std::size_t bytes) override {
    const cuda::GpuScope scope(gpu_);
    staging_.resize(bytes);
    return staging_.data();
  }

  Stream stream() const override { return stream_.get(); }

  void copy(const StridedCopy& copy) override {
    const cuda::GpuScope scope(gpu_);
    StridedCopy outer = copy;
    StridedCopy::Loop rows{1, copy.run_bytes, copy.run_bytes};
    if (!copy.loops.empty()) {
      const auto [least, most] = std::minmax(copy.loops.back().from_stride, copy.loops.back().to_stride);
      if (least >= copy.run_bytes && most <= kLargestPitch) {
        rows = copy.loops.back();
        outer.loops.pop_back();
      }
    }
    outer.for_each_run(0, outer.runs(), [&](std::byte* to, const std::byte* from) {
      check(rows.count == 1 ? cudaMemcpyAsync(to, from, copy.run_bytes, cudaMemcpyDefault, stream())
                            : cudaMemcpy2DAsync(to, rows.to_stride, from, rows.from_stride, copy.run_bytes, rows.count,
                                                cudaMemcpyDefault, stream()),
            "copy a tile");
    });
  }

  void set_mark(int mark) override {
    const cuda::GpuScope scope(gpu_);
    check(cudaEventRecord(marks_[mark].get(), stream()), "follow a tile");
  }

  void wait(int mark) override {
    const cuda::GpuScope scope(gpu_);
    check(cudaEventSynchronize(marks_[mark].get()), "finish a tile");
  }

 private:
  int gpu_;
  cuda::OwnedStream stream_;
  std::array<cuda::Event, kMarks> marks_;
  PinnedVector<std::byte> staging_;
};

// The caller's next check must not find this call's error.
bool succeeds(cudaError_t result) {
  if (result != cudaSuccess) cudaGetLastError();
  return result == cudaSuccess;
}

Residence residence_of(const void* memory) {
  cudaPointerAttributes attributes{};
  if (!succeeds(cudaPointerGetAttributes(&attributes, memory))) return Residence::pageable;
  return attributes.type == cudaMemoryTypeHost     ? Residence::pinned
         : attributes.type == cudaMemoryTypeDevice ? Residence::device
                                                   : Residence::pageable;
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

Residence residence_of(const void* memory, int gpu) {
  const cuda::GpuScope scope(gpu);
  return residence_of(memory);
}

void try_to_pin(void* memory, std::size_t bytes) {
  succeeds(cudaHostRegister(memory, bytes, cudaHostRegisterPortable));
}

void unpin(void* memory) {
  if (residence_of(memory) == Residence::pinned) succeeds(cudaHostUnregister(memory));
}

}  // namespace wefft
