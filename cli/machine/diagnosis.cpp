#include "cli/machine/diagnosis.hpp"

#include <functional>

#include "codegen/files.hpp"
#include "codegen/kernel_cache.hpp"
#include "planner/base/fail.hpp"
#include "planner/planner.hpp"
#include "runtime/backend/versions.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/team/launcher.hpp"

namespace wefft {
namespace {

Finding attempt(const std::string& part, const std::function<std::string()>& describe) {
  try {
    return {part, true, describe()};
  } catch (const std::exception& error) {
    return {part, false, error.what()};
  }
}

// The compiler is called directly, since in the cache an old binary could hide that it is broken.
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

std::vector<RankPlace> locate_ranks(const Context& context) {
  detail::ContextState& state = *detail::Access::state(context);
  std::vector<RankPlace> places;
  state.team.together([&] {
    for (int gpu : state.gpus) {
      places.push_back({hostname(), gpu < 0 ? "CPU" : fmt::format("GPU {}, {}", gpu, identify_gpu(gpu))});
    }
  });
  if (state.machine.shares_graph()) return places;
  const std::vector<std::string> hostnames = state.team.gather_texts(places.front().hostname);
  const std::vector<std::string> devices = state.team.gather_texts(places.front().device);
  places.clear();
  for (int rank = 0; rank < context.size(); ++rank) places.push_back({hostnames[rank], devices[rank]});
  return places;
}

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
