#include "runtime/gpu/capture_copies.hpp"

#include <algorithm>

#include "runtime/gpu/graph_writer.hpp"

namespace wefft {
namespace {

// A plan that needs more runs for so long that event nodes add little.
constexpr std::size_t kMostBytesInCopy = std::size_t{32} << 20;
// This bounds what one direction of a plan takes, however many graphs hold it.
constexpr std::size_t kMostBytesInAllCopies = std::size_t{256} << 20;

std::size_t bytes_in_copy(const GpuSteps& steps) {
  return steps.programs().front().workspace_bytes + steps.table_bytes();
}

}  // namespace

bool CaptureCopies::suit(const GpuSteps& steps, const Wiring& wiring) {
  const Program& program = steps.programs().front();
  // A cuFFT plan has state that only cuFFT knows, and cannot be made during a capture.
  const auto is_kernel = [](const Step& step) { return std::holds_alternative<KernelStep>(step.work); };
  // A caller who gives a workspace has decided how much memory the plan may take.
  const bool needs_given_workspace = wiring.is_workspace_given && program.workspace_bytes > 0;
  return program.ranks == 1 && program.all_halos().empty() && std::ranges::all_of(program.steps, is_kernel) &&
         !needs_given_workspace && bytes_in_copy(steps) <= kMostBytesInCopy;
}

CaptureCopies::CaptureCopies(const GpuSteps& original, std::vector<CompiledKernel> kernels)
    : original_(original), kernels_(std::move(kernels)) {}

bool CaptureCopies::add_execution(std::span<const Arguments> arguments, cudaStream_t stream,
                                  const cuda::CaptureState& capture) {
  const auto taken = std::ranges::find(copies_, std::optional(capture.id), &Copy::capture_id);
  const bool is_first = taken == copies_.end();
  Copy* copy = is_first ? free_copy() : &*taken;
  if (copy == nullptr) return false;
  if (is_first) {
    copy->is_free = cuda::mark_graph(capture.graph);
  } else {
    cuda::check(cudaStreamWaitEvent(stream, copy->captured.get()), "order the captured executions");
  }
  capture_steps(*copy->steps, arguments, stream, {});
  cuda::check(cudaEventRecord(copy->captured.get(), stream), "order the captured executions");
  copy->capture_id = capture.id;
  return true;
}

CaptureCopies::Copy* CaptureCopies::free_copy() {
  const auto unused = std::ranges::find_if(copies_, [](const Copy& copy) { return copy.is_free(); });
  if (unused != copies_.end()) return &*unused;
  if ((copies_.size() + 1) * bytes_in_copy(original_) > kMostBytesInAllCopies) return nullptr;
  try {
    return &copies_.emplace_back(make_copy());
  } catch (const DeviceError&) {
    return nullptr;  // the GPU is full, and the plan's own memory still works
  }
}

CaptureCopies::Copy CaptureCopies::make_copy() const {
  const cuda::RelaxedCaptureScope relaxed;
  GpuBackend& backend = original_.backend();
  auto steps = std::make_unique<GpuSteps>(backend, original_.programs());
  const Scratch scratch{backend.allocate_without_freeing(0, original_.programs().front().workspace_bytes)};
  steps->load(kernels_, {.scratch = {scratch}});
  return {std::move(steps), cuda::make_event()};
}

}  // namespace wefft
