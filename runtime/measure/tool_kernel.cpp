#include "runtime/measure/tool_kernel.hpp"

#include <fmt/core.h>

#include "build_config.hpp"
#include "codegen/kernel_cache.hpp"
#include "runtime/plan/state.hpp"

#if WEFFT_HAVE_CUDA
#include "runtime/gpu/gpu_tasks.hpp"
#endif
#if WEFFT_HAVE_CPU
#include "runtime/cpu/cpu_kernel.hpp"
#endif

namespace wefft {

ToolKernel make_tool_kernel(const Context& context, int local, std::string_view code, std::string_view instance,
                            int threads) {
  const KernelSource source{"wefft_tool",
                            fmt::format("{}\nusing namespace wefft::device;\nusing Kernel = "
                                        "{};\nWEFFT_KERNEL(wefft_tool, Kernel, {}, 1)\n",
                                        code, instance, threads),
                            threads};
  const std::string binary =
      KernelCache().binaries(*detail::Access::state(context)->backend->compiler(local), {source})[0];
#if WEFFT_HAVE_CUDA
  if (context.on_gpu()) {
    const cuda::GpuScope scope(context.gpu(local));
    return [kernel = std::make_shared<GpuKernel>(source, binary), gpu = context.gpu(local)](
               Index blocks, void* arguments, Stream stream) {
      const cuda::GpuScope launching(gpu);
      cuda::check(kernel->launch(static_cast<unsigned>(blocks), &arguments, stream), "launch a kernel");
    };
  }
#endif
#if WEFFT_HAVE_CPU
  return [kernel = std::make_shared<LoadedCpuKernel>(source, binary)](Index blocks, void* arguments, Stream) {
    std::minstd_rand random;
    kernel->launch(blocks, arguments, random);
  };
#else
  return {};
#endif
}

}  // namespace wefft
