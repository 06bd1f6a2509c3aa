#include "runtime/gpu/cufft_library.hpp"

#include "planner/base/fail.hpp"
#include "runtime/backend/backend.hpp"
#include "runtime/gpu/cuda.hpp"

namespace wefft {
namespace {

int version_of(const Cufft& library) {
  int version = 0;
  check(library.cufftGetVersion(&version), "tell its version");
  return version;
}

}  // namespace

const Cufft& cufft() {
  static const Cufft kLoaded = [] {
    const Cufft loaded;
    if (version_of(loaded) >= 12000) cuda::require_driver_of_cuda_13("the cuFFT of CUDA 13");
    return loaded;
  }();
  return kLoaded;
}

void check(cufftResult result, std::string_view action) {
  if (result == CUFFT_SUCCESS) return;
  if (result == CUFFT_INVALID_SIZE || result == CUFFT_NOT_SUPPORTED) {
    fail<OverLimit>("cuFFT cannot {}: the size is beyond its limits. Use more ranks, or lengths with smaller factors",
                    action);
  }
  fail<DeviceError>("cuFFT cannot {}: {}", action,
                    result == CUFFT_ALLOC_FAILED ? "out of memory" : fmt::format("error {}", static_cast<int>(result)));
}

std::string cufft_version() {
  const int version = version_of(cufft());
  return fmt::format("{}.{}", version / 1000, version % 1000 / 100);
}

cufftType cufft_type(Precision precision, bool is_real, Direction direction) {
  if (!is_real) return precision == f32 ? CUFFT_C2C : CUFFT_Z2Z;
  if (direction == Direction::forward) return precision == f32 ? CUFFT_R2C : CUFFT_D2Z;
  return precision == f32 ? CUFFT_C2R : CUFFT_Z2D;
}

}  // namespace wefft
