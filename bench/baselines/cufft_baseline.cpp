#include "bench/baselines/cufft_baseline.hpp"

#include <algorithm>

#include "build_config.hpp"
#include "planner/problem/dimensions.hpp"
#include "wefft/plan.hpp"

#if WEFFT_HAVE_CUDA
#include "runtime/gpu/cufft_library.hpp"
#endif

namespace wefft::bench {

bool has_baseline(const Problem& problem) {
  const Dimensions dimensions(problem);
  std::vector<Kind> kinds = dimensions.kinds;
  std::erase(kinds, Kind::none);
  if (!problem.pipeline.empty() || kinds.empty() || problem.sphere ||
      dimensions.lengths != Dimensions(undistributed(problem)).lengths)
    return false;
  if (kinds.back() == r2c) kinds.pop_back();
  return std::ranges::count(kinds, c2c) == count(kinds);
}

Problem undistributed(const Problem& problem) {
  return {.shape = problem.shape,
          .kind = problem.kind,
          .precision = problem.precision,
          .batch = problem.batch,
          .norm = Norm::none};
}

Baseline make_baseline(const Context& alone, const Problem& problem, Direction direction, std::size_t* work_bytes) {
#if WEFFT_HAVE_CUDA
  const std::vector<Kind> kinds = axis_kinds(problem);
  if (alone.on_gpu() && kinds.size() <= 3 && std::count(kinds.begin(), kinds.end(), Kind::none) == 0) {
    const bool forward = direction == Direction::forward;
    const bool real = kinds.back() == r2c;
    const std::shared_ptr<cufftHandle> plan(new cufftHandle(), [](const cufftHandle* handle) {
      cufft().cufftDestroy(*handle);
      delete handle;
    });
    std::vector<long long> lengths(problem.shape.begin(), problem.shape.end());
    std::size_t bytes = 0;
    check(cufft().cufftCreate(plan.get()), "start");
    check(cufft().cufftMakePlanMany64(*plan, static_cast<int>(lengths.size()), lengths.data(), nullptr, 1, 0, nullptr,
                                      1, 0, cufft_type(problem.precision, real, direction), problem.batch, &bytes),
          "plan the baseline");
    if (work_bytes != nullptr) *work_bytes = bytes;
    return [plan, forward](void* source, void* target, Stream stream) {
      check(cufft().cufftSetStream(*plan, stream), "use the stream");
      check(cufft().cufftXtExec(*plan, source, target, forward ? CUFFT_FORWARD : CUFFT_INVERSE), "run the baseline");
    };
  }
#endif
  const auto plan = std::make_shared<Plan>(alone, undistributed(problem),
                                           PlanOptions{.engine = Engine::cufft, .effort = Effort::estimate});
  if (work_bytes != nullptr) *work_bytes = plan->workspace().bytes();
  return [plan, direction](void* source, void* target, Stream stream) {
    const Arguments arguments{source, target, stream};
    plan->execute(direction, {&arguments, 1});
  };
}

}  // namespace wefft::bench
