#include "bench/harness/room.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "build_config.hpp"
#include "runtime/plan/state.hpp"

#if WEFFT_HAVE_CUDA
#include "runtime/gpu/cuda.hpp"
#endif

namespace wefft::bench {

Index room_per_process([[maybe_unused]] const Context& context) {
#if WEFFT_HAVE_CUDA
  if (context.on_gpu()) {
    // The rest is for NCCL, cuFFT and the driver.
    constexpr double kUsable = 0.9;
    Team& team = detail::Access::state(context)->team;
    std::int64_t own_gpu = 0;
    std::size_t free = 0;
    team.minimum(0);  // so that all have freed their earlier arrays
    team.together([&] {
      const cuda::GpuScope scope(context.gpu());
      cudaDeviceProp properties{};
      cuda::check(cudaGetDeviceProperties(&properties, context.gpu()), "read the GPU's properties");
      std::memcpy(&own_gpu, properties.uuid.bytes, sizeof own_gpu);
      std::size_t total = 0;
      cuda::check(cudaMemGetInfo(&free, &total), "ask for the free memory");
    });
    const std::vector<std::int64_t> gpus = team.gather(own_gpu);
    return team.minimum(static_cast<Index>(kUsable * static_cast<double>(free)) /
                        std::count(gpus.begin(), gpus.end(), own_gpu));
  }
#endif
  return std::numeric_limits<Index>::max();
}

}  // namespace wefft::bench
