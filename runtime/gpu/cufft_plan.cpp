#include "runtime/gpu/cufft_plan.hpp"

#include "planner/problem/names.hpp"
#include "runtime/gpu/cufft_library.hpp"

namespace wefft {
namespace {

// cuFFT's "advanced layout" of one side.
struct Embedding {
  std::vector<long long> sizes;
  long long stride;
  long long distance;

  Embedding(const LibraryStep& step, const Piece& piece, Index batch_stride)
      : stride(piece.strides[step.transforms.back().dim]), distance(batch_stride) {
    Index outer_stride = 0;
    for (const Transform& transform : step.transforms) {
      sizes.push_back(sizes.empty() ? piece.box.extent[transform.dim] : outer_stride / piece.strides[transform.dim]);
      outer_stride = piece.strides[transform.dim];
    }
    // A lone transform has no distance; cuFFT picks its fastest kernels if it is given the dense one.
    if (step.batch.count == 1) distance = sizes.front() * piece.strides[step.transforms.front().dim];
  }
};

}  // namespace

CufftPlan::CufftPlan(const LibraryStep& step, Precision precision) : direction_(step.transforms.back().direction) {
  const bool real_source = step.transforms.back().is_real && direction_ == Direction::forward;
  const bool real_target = step.transforms.back().is_real && direction_ == Direction::backward;
  calls_ = {step.loop.count, step.loop.source_stride * Element{precision, !real_source}.bytes(),
            step.loop.target_stride * Element{precision, !real_target}.bytes()};
  const cufftType type = cufft_type(precision, real_source || real_target, direction_);

  std::vector<long long> lengths;
  for (const Transform& transform : step.transforms) lengths.push_back(transform.length);
  Embedding source(step, step.load[0], step.batch.source_stride);
  Embedding target(step, step.store[0], step.batch.target_stride);

  const Cufft& api = cufft();
  check(api.cufftCreate(&handle_), "start");
  api.cufftSetAutoAllocation(handle_, 0);
  const cufftResult result = api.cufftMakePlanMany64(handle_, count(lengths), lengths.data(), source.sizes.data(),
                                                     source.stride, source.distance, target.sizes.data(), target.stride,
                                                     target.distance, type, step.batch.count, &work_bytes_);
  if (result != CUFFT_SUCCESS) api.cufftDestroy(handle_);
  check(result, fmt::format("plan {} transforms of {} points", step.batch.count, shape_text(lengths)));
}

CufftPlan::~CufftPlan() { cufft().cufftDestroy(handle_); }

void CufftPlan::enqueue(std::byte* source, std::byte* target, void* work_area, cudaStream_t stream) const {
  const Cufft& api = cufft();
  check(api.cufftSetStream(handle_, stream), "use the stream");
  if (work_bytes_ > 0) check(api.cufftSetWorkArea(handle_, work_area), "use the workspace");
  for (Index call = 0; call < calls_.count; ++call) {
    check(api.cufftXtExec(handle_, source + call * calls_.source_stride, target + call * calls_.target_stride,
                          direction_ == Direction::forward ? CUFFT_FORWARD : CUFFT_INVERSE),
          "transform");
  }
}

}  // namespace wefft
