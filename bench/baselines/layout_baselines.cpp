#include "bench/baselines/layout_baselines.hpp"

#include <fmt/core.h>

#include "bench/baselines/baseline_kernels.hpp"
#include "planner/problem/dimensions.hpp"
#include "runtime/plan/state.hpp"

namespace wefft::bench {

Baseline resizing(const Context& alone, const Problem& problem, Index padded, bool pads) {
  const Index side = pads ? padded : problem.shape[0];
  const Index blocks = ceil_div(side * side * (side / 2 + 1), Index{kBaselineThreads} * kBaselineRounds);
  const std::string instance =
      fmt::format("ResizeSpectrum<{}, {}, {}, {}>", real_type(problem), problem.shape[0], padded, pads);
  return [blocks, kernel = make_baseline_kernel(alone, instance)](void* source, void* target, Stream stream) {
    std::array arguments{target, source};
    kernel(blocks, &arguments, stream);
  };
}

Baseline picking(const Context& alone, const Plan& plan, bool scatters) {
  const Problem& problem = plan.problem();
  std::vector<int> places;
  for (const WaveVector& vector : plan.output_layout().wave_vectors()) {
    Index place = 0;
    for (int axis = 0; axis < 3; ++axis) {
      place = place * problem.shape[axis] + (vector[axis] + problem.shape[axis]) % problem.shape[axis];
    }
    places.push_back(static_cast<int>(place));
  }
  std::vector<int> modes(product(problem.shape), -1);
  for (int mode = 0; mode < count(places); ++mode) modes[places[mode]] = mode;
  const std::vector<int>& sources = scatters ? modes : places;
  Backend& backend = *detail::Access::state(alone)->backend;
  const Memory table = backend.allocate(0, sources.size() * sizeof(int));
  backend.copy(0, table.get(), sources.data(), sources.size() * sizeof(int));

  using Arguments = device::PickByIndex<double>::Arguments;
  const Arguments sizes{nullptr,
                        nullptr,
                        nullptr,
                        sources.size(),
                        (scatters ? places : modes).size(),
                        static_cast<std::size_t>(problem.batch)};
  const Index blocks = ceil_div(count(sources), kBaselineThreads) * ceil_div(problem.batch, kBaselineRounds);
  const ToolKernel kernel = make_baseline_kernel(alone, fmt::format("PickByIndex<{}>", real_type(problem)));
  return [=](void* source, void* target, Stream stream) {
    Arguments arguments = sizes;
    arguments.to = static_cast<decltype(arguments.to)>(target);
    arguments.from = static_cast<decltype(arguments.from)>(source);
    arguments.sources = reinterpret_cast<const int*>(table.get());
    kernel(blocks, &arguments, stream);
  };
}

Baseline make_layout_baseline(const Context& alone, const Plan& plan, Direction direction) {
  const Problem& problem = plan.problem();
  const bool forward = direction == Direction::forward;
  const Extents lengths = Dimensions(problem).lengths;
  const Problem whole{.shape = {lengths.begin() + 1, lengths.end()},
                      .kind = problem.kind,
                      .precision = problem.precision,
                      .batch = problem.batch};
  const Baseline transform = make_baseline(alone, whole, direction);
  const Baseline copy =
      problem.sphere ? picking(alone, plan, !forward) : resizing(alone, problem, lengths[1], !forward);
  // A complex grid is transformed where it is wanted.
  const bool in_target = problem.sphere && !forward;
  const Memory spectrum = detail::Access::state(alone)->backend->allocate(
      0, in_target ? 0 : product(Dimensions(whole).spectrum) * Element{problem.precision}.bytes());
  return [=](void* source, void* target, Stream stream) {
    void* between = in_target ? target : spectrum.get();
    (forward ? transform : copy)(source, between, stream);
    (forward ? copy : transform)(between, target, stream);
  };
}

}  // namespace wefft::bench
