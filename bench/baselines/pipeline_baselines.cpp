#include "bench/baselines/pipeline_baselines.hpp"

#include <fmt/core.h>

#include "bench/baselines/baseline_kernels.hpp"
#include "bench/baselines/layout_baselines.hpp"
#include "planner/problem/dimensions.hpp"
#include "runtime/plan/state.hpp"

namespace wefft::bench {
namespace {

class BaselineMaker {
 public:
  BaselineMaker(const Context& alone, const Plan& plan) : alone_(alone), plan_(plan), problem_(plan.problem()) {}

  PipelineBaseline convolution() {
    const Index modes = product(plan_.layout("kernel").global_shape());
    const Memory spectrum = allocate(modes * Element{problem_.precision}.bytes());
    const auto scale = 1 / static_cast<double>(product(problem_.shape));
    return finish([spectrum, forward = transform(1, Direction::forward), backward = transform(1, Direction::backward),
                   multiply = multiplying(modes, plan_.layout("kernel").is_complex(), scale)](const Arguments& call) {
      forward(const_cast<void*>(call.source), spectrum.get(), call.stream);
      multiply(const_cast<void*>(call.ports.front()), spectrum.get(), call.stream);
      backward(spectrum.get(), call.target, call.stream);
    });
  }

  PipelineBaseline navier_stokes(bool in_place) {
    const Product product = make_product(in_place);
    return finish([=, stride = plan_.input_layout().bytes() / kInputs, pad = resizing(alone_, problem_, side(), true),
                   truncate = resizing(alone_, problem_, side(), false)](const Arguments& call) {
      auto* source = static_cast<std::byte*>(const_cast<void*>(call.source));
      for (int field = 0; field < kInputs; ++field) pad(source + field * stride, product.spectrum(field), call.stream);
      product.run(nullptr, call.stream);
      for (int field = 0; field < kOutputs; ++field)
        truncate(product.spectrum(field), static_cast<std::byte*>(call.target) + field * stride, call.stream);
    });
  }

  PipelineBaseline runge_kutta(bool in_place) {
    const Product product = make_product(in_place);
    std::vector<ToolKernel> stages;
    for (int stage = 0; stage <= 4; ++stage)
      stages.push_back(
          make_baseline_kernel(alone_, fmt::format("RungeKuttaStage<{}, {}, {}>", problem_.shape[0], side(), stage)));
    const Index blocks = ceil_div(side() * side() * (side() / 2 + 1), kBaselineThreads);
    return finish([=, ports = plan_.ports()](const Arguments& call) {
      const auto port = [&](std::string_view name) { return std::ranges::find(ports, name, &Port::name); };
      const auto array = [&](std::string_view name) {
        return const_cast<void*>(call.ports[port(name) - ports.begin()]);
      };
      device::RungeKuttaArguments arguments{product.spectrum(0),
                                            array("u"),
                                            array("trial"),
                                            array("next"),
                                            static_cast<double*>(array("speed")),
                                            *port("reach")->value,
                                            *port("viscosity")->value};
      for (int stage = 0; stage <= 4; ++stage) {
        stages[stage](blocks, &arguments, call.stream);
        if (stage < 4) product.run(stage == 0 ? array("speed") : nullptr, call.stream);
      }
    });
  }

  PipelineBaseline local_potential() {
    const Index points = product(problem_.shape);
    const Memory grids = allocate(problem_.batch * points * Element{problem_.precision}.bytes());
    return finish([grids, scatter = picking(alone_, plan_, true), gather = picking(alone_, plan_, false),
                   backward = transform(problem_.batch, Direction::backward),
                   forward = transform(problem_.batch, Direction::forward),
                   multiply = multiplying(points, false, 1)](const Arguments& call) {
      scatter(const_cast<void*>(call.source), grids.get(), call.stream);
      backward(grids.get(), grids.get(), call.stream);
      multiply(const_cast<void*>(call.ports.front()), grids.get(), call.stream);
      forward(grids.get(), grids.get(), call.stream);
      gather(grids.get(), call.target, call.stream);
    });
  }

 private:
  static constexpr int kInputs = 6;
  static constexpr int kOutputs = 3;

  // Takes six padded spectra to real space, and their cross product back into the first three.
  struct Product {
    Memory spectra;
    Index spectrum_bytes;
    /// It finds the speed too, unless that is null.
    std::function<void(void* speed, Stream)> run;

    std::byte* spectrum(int field) const { return spectra.get() + field * spectrum_bytes; }
  };

  Index side() const { return Dimensions(problem_).lengths.back(); }

  Product make_product(bool in_place) {
    const Index row_pairs = side() / 2 + (in_place ? 1 : 0);
    const Index pairs = side() * side() * row_pairs;
    const Index spectrum_bytes = side() * side() * (side() / 2 + 1) * Element{problem_.precision}.bytes();
    const Memory spectra = allocate(kInputs * spectrum_bytes);
    const Memory fields = in_place ? spectra : allocate(kInputs * pairs * Element{problem_.precision}.bytes());
    const auto crossing = [&](const std::string& rows) {
      return make_baseline_kernel(alone_, fmt::format("CrossProduct<{}, {}{}>", real_type(problem_), pairs, rows));
    };
    return {spectra, spectrum_bytes,
            [=, plain = crossing(""), with_speed = crossing(fmt::format(", {}, {}", row_pairs, side() / 2)),
             backward = transform(kInputs, Direction::backward),
             forward = transform(kOutputs, Direction::forward)](void* speed, Stream stream) {
              backward(spectra.get(), fields.get(), stream);
              device::CrossArguments arguments{fields.get(), static_cast<unsigned long long*>(speed)};
              (speed != nullptr ? with_speed : plain)(ceil_div(pairs, kBaselineThreads), &arguments, stream);
              forward(fields.get(), spectra.get(), stream);
            }};
  }

  PipelineBaseline finish(std::function<void(const Arguments&)> run) const {
    return {std::move(run), array_bytes_ + work_bytes_};
  }

  Memory allocate(Index bytes) {
    array_bytes_ += bytes;
    return detail::Access::state(alone_)->backend->allocate(0, bytes);
  }

  Baseline transform(Index batch, Direction direction) {
    const Extents lengths = Dimensions(problem_).lengths;
    const Problem whole{.shape = {lengths.begin() + 1, lengths.end()},
                        .kind = problem_.kind,
                        .precision = problem_.precision,
                        .batch = batch};
    std::size_t bytes = 0;
    Baseline made = make_baseline(alone_, whole, direction, &bytes);
    work_bytes_ = std::max(work_bytes_, bytes);
    return made;
  }

  // The result takes the factors as its source, and multiplies its target in place.
  Baseline multiplying(Index points, bool is_complex, double scale) const {
    const std::string instance = fmt::format(
        "MultiplyBands<{0}, {1}, {2}, {3}>", real_type(problem_),
        is_complex ? fmt::format("Complex<{}>", real_type(problem_)) : real_type(problem_), points, problem_.batch);
    const Index blocks = ceil_div(points, Index{kBaselineThreads} * kBaselineRounds) * problem_.batch;
    return [=, multiply = make_baseline_kernel(alone_, instance)](void* factors, void* bands, Stream stream) {
      device::MultiplyArguments arguments{bands, factors, scale};
      multiply(blocks, &arguments, stream);
    };
  }

  const Context& alone_;
  const Plan& plan_;
  const Problem& problem_;
  std::size_t array_bytes_ = 0;
  std::size_t work_bytes_ = 0;
};

}  // namespace

PipelineBaseline make_pipeline_baseline(const Context& alone, const Plan& plan, Workload workload, bool in_place) {
  BaselineMaker maker(alone, plan);
  if (workload == Workload::convolution) return maker.convolution();
  if (workload == Workload::runge_kutta) return maker.runge_kutta(in_place);
  return workload == Workload::navier_stokes ? maker.navier_stokes(in_place) : maker.local_potential();
}

}  // namespace wefft::bench
