#include "runtime/gpu/cufft_plan.hpp"

#include <cufftXt.h>

#include "build_config.hpp"
#include "codegen/shared_library.hpp"
#include "planner/fail.hpp"
#include "planner/names.hpp"
#include "runtime/gpu/versions.hpp"

namespace wefft {
namespace {

struct Cufft {
  std::string file = fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR);
  SharedLibrary library{{file, fmt::format("{}/{}", build::kCudaLibraryDir, file)},
                        "Add the CUDA toolkit's library folder to LD_LIBRARY_PATH"};
  WEFFT_IMPORT(cufftGetVersion);
  WEFFT_IMPORT(cufftCreate);
  WEFFT_IMPORT(cufftDestroy);
  WEFFT_IMPORT(cufftSetAutoAllocation);
  WEFFT_IMPORT(cufftMakePlanMany64);
  WEFFT_IMPORT(cufftSetWorkArea);
  WEFFT_IMPORT(cufftSetStream);
  WEFFT_IMPORT(cufftXtExec);
};

const Cufft& cufft() {
  static const Cufft kLoaded;
  return kLoaded;
}

void check(cufftResult result, std::string_view action) {
  if (result == CUFFT_SUCCESS) return;
  if (result == CUFFT_INVALID_SIZE || result == CUFFT_NOT_SUPPORTED) {
    fail<Unsupported>("cuFFT cannot {}: the size is beyond its limits. Use more ranks, or lengths with smaller factors",
                      action);
  }
  fail<DeviceError>("cuFFT cannot {}: {}", action,
                    result == CUFFT_ALLOC_FAILED ? "out of memory" : fmt::format("error {}", static_cast<int>(result)));
}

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

std::string cufft_version() {
  int version = 0;
  check(cufft().cufftGetVersion(&version), "tell its version");
  return fmt::format("{}.{}", version / 1000, version % 1000 / 100);
}

CufftPlan::CufftPlan(const LibraryStep& step, Precision precision) : direction_(step.transforms.back().direction) {
  const bool real_source = step.transforms.back().is_real && direction_ == Direction::forward;
  const bool real_target = step.transforms.back().is_real && direction_ == Direction::backward;
  calls_ = {step.loop.count, step.loop.source_stride * Element{precision, !real_source}.bytes(),
            step.loop.target_stride * Element{precision, !real_target}.bytes()};
  const cufftType single = real_source ? CUFFT_R2C : real_target ? CUFFT_C2R : CUFFT_C2C;
  const cufftType twice = real_source ? CUFFT_D2Z : real_target ? CUFFT_Z2D : CUFFT_Z2Z;

  std::vector<long long> lengths;
  for (const Transform& transform : step.transforms) lengths.push_back(transform.length);
  Embedding source(step, step.load[0], step.batch.source_stride);
  Embedding target(step, step.store[0], step.batch.target_stride);

  const Cufft& api = cufft();
  check(api.cufftCreate(&handle_), "start");
  api.cufftSetAutoAllocation(handle_, 0);
  const cufftResult result = api.cufftMakePlanMany64(
      handle_, count(lengths), lengths.data(), source.sizes.data(), source.stride, source.distance, target.sizes.data(),
      target.stride, target.distance, precision == f32 ? single : twice, step.batch.count, &work_bytes_);
  if (result != CUFFT_SUCCESS) api.cufftDestroy(handle_);
  check(result, fmt::format("plan {} transforms of {} points", step.batch.count, crossed(lengths)));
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
