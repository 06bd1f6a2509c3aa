#include "runtime/diagnosis.hpp"

#include <functional>

#include "codegen/files.hpp"
#include "codegen/kernel_cache.hpp"
#include "planner/fail.hpp"
#include "planner/planner.hpp"
#include "runtime/gpu/versions.hpp"
#include "runtime/state.hpp"

namespace wefft {
namespace {

Finding attempt(const std::string& part, const std::function<std::string()>& describe) {
  try {
    return {part, true, describe()};
  } catch (const std::exception& error) {
    return {part, false, error.what()};
  }
}

// Bypasses the cache, where an old binary could hide a broken compiler.
std::string try_compiler(const Compiler& compiler) {
  const Blueprint blueprint = make_blueprint({.shape = {4, 4}}, {.gpu = gpu_to_plan_for()});
  compiler.compile(generate_kernel(make_program(blueprint, Direction::forward, 0).steps.front()));
  return compiler.identity();
}

std::string try_cache() {
  const std::filesystem::path folder = KernelCache::default_folder();
  if (folder.empty()) fail<Unsupported>("there is no home folder, so every plan compiles anew; set WEFFT_CACHE_DIR");
  try {
    const ScratchFolder probe(folder);
  } catch (const std::system_error& error) {
    fail<Unsupported>("{}, so new kernels are not kept; set WEFFT_CACHE_DIR to a folder that can be written",
                      error.what());
  }
  return folder;
}

}  // namespace

Gpu gpu_to_plan_for() { return gpu_count() > 0 ? describe_gpu(current_gpu()) : Gpu{}; }

std::vector<Finding> diagnose() {
  return {attempt("GPU",
                  [] {
                    const Context context = Context::local({current_gpu()});
                    return fmt::format("{} (sm_{}); {} visible", detail::Access::state(context)->backend->name(),
                                       gpu_to_plan_for().arch, gpu_count());
                  }),
          attempt("NVRTC", [] { return try_compiler(*make_nvrtc_compiler(gpu_to_plan_for().arch)); }),
          attempt("cuFFT", cufft_version),
          attempt("NCCL", nccl_version),
          attempt("CPU back end",
                  [] {
                    const Context context = Context::cpu();
                    return try_compiler(*detail::Access::state(context)->backend->compiler(0));
                  }),
          attempt("kernel cache", try_cache)};
}

}  // namespace wefft
