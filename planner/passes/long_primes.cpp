#include "planner/passes/long_primes.hpp"

#include <cmath>
#include <limits>

#include "planner/ir/radices.hpp"
#include "planner/passes/local_runs.hpp"

namespace wefft {
namespace {

bool has_long_prime(const Transform& transform, Precision precision, const Gpu& gpu) {
  return !fits_block(transform, precision, gpu) &&
         !fits_block({.length = prime_factors(transform.length).back()}, precision, gpu);
}

// The next length whose odd part fits in one light radix.
Index round_length_from(Index least) {
  Index best = std::numeric_limits<Index>::max();
  for (Index length : {1, 3, 5, 7, 9, 15, 21, 25}) {
    while (length < std::max<Index>(2, least)) length *= 2;
    best = std::min(best, length);
  }
  return best;
}

// So many factors of about equal size, whose product is at least `least`.
Extents round_factors(Index least, int factors) {
  Extents lengths;
  for (int left = factors; left > 0; --left) {
    lengths.push_back(round_length_from(static_cast<Index>(std::ceil(std::pow(least, 1.0 / left)))));
    least = ceil_div(least, lengths.back());
  }
  return lengths;
}

std::vector<FactorKernel> convolution_kernels(const AxisBody& axis, const LongConvolution& convolution, Index middle) {
  const Extents& outer = convolution.outer_factors;
  const auto step = [&](int place) {
    const int depth = std::abs(place);
    Transform transform = axis.transform.value();
    transform.length = depth == 0 ? middle : outer[depth - 1];
    transform.is_real = false;
    if (place > 0) {
      transform.direction = opposite(transform.direction);
      transform.is_reversed = !transform.is_reversed;
    }
    transform.factor = Factor{.whole = middle * product(outer),
                              .done = depth == 0 ? 1 : middle * product({outer.begin(), outer.begin() + depth - 1}),
                              .number = count(outer) + place + 1,
                              .is_transposed = place < 0,
                              .stays = true,
                              .convolution = convolution};
    return AxisBody{{}, transform, {}};
  };
  std::vector<FactorKernel> kernels;
  for (int place = -count(outer); place <= count(outer); ++place) kernels.push_back({{{step(place)}}});
  kernels.front().legs.axes.front().prologue = axis.prologue;
  if (axis.epilogue && !axis.epilogue->reads_others()) kernels.back().legs.axes.front().epilogue = axis.epilogue;
  return kernels;
}

// In the passes over one line of the axis.
double cost_of(const std::vector<FactorKernel>& kernels, const LocalRun& run, const Gpu& gpu) {
  double cost = 0;
  for (const FactorKernel& kernel : kernels) {
    const Transform& step = kernel.legs.axes.front().transform.value();
    const Factor& factor = step.factor.value();
    const double growth = static_cast<double>(factor.whole) / static_cast<double>(factor.convolution.value().length);
    LocalAxis padded = run.axes.front();
    padded.loaded_bytes *= growth;
    cost += growth * lone_passes(padded, step, run.precision, gpu);
  }
  return cost;
}

std::vector<FactorKernel> best_convolution(const LocalRun& run, const Gpu& gpu) {
  // With this, the rows of the outer steps start on a line of L2.
  constexpr Index kMiddleMultiple = 16;
  // A longer middle would leave its threads too few registers for the filter.
  constexpr Index kMostMiddleBytes = Index{64} << 10;
  constexpr int kMostOuterFactors = 3;
  const Index longest_middle =
      std::min(kMostMiddleBytes, gpu.shared_bytes_per_block) / Element{run.precision, true}.bytes();
  const AxisBody& axis = run.axes.front().body;
  const Transform& dft = axis.transform.value();
  LongConvolution convolution{dft.length, dft.is_real, dft.direction};
  std::vector<FactorKernel> best;
  double least = std::numeric_limits<double>::infinity();
  for (int factors = 1; factors <= kMostOuterFactors || best.empty(); ++factors) {
    for (Index units = 1; units * kMiddleMultiple <= longest_middle; units = round_length_from(units + 1)) {
      const Index middle = units * kMiddleMultiple;
      convolution.outer_factors = round_factors(ceil_div(convolution.least_cyclic_length(), middle), factors);
      std::vector<FactorKernel> kernels = convolution_kernels(axis, convolution, middle);
      if (const double cost = cost_of(kernels, run, gpu); cost < least) {
        least = cost;
        best = std::move(kernels);
      }
    }
  }
  return best;
}

}  // namespace

void convolve_long_primes(Schedule& schedule, const Gpu& gpu) {
  for (int node = count(schedule.nodes) - 1; node >= 0; --node) {
    const Precision precision = schedule.input(node).element.precision;
    if (!has_lone_transform(schedule, node) || !has_long_prime(transform_at(schedule, node), precision, gpu)) continue;
    LocalRun run = run_at(schedule, node, gpu, {}, false);
    run.axes.resize(1);
    schedule = with_kernels(schedule, node, run, best_convolution(run, gpu));
  }
}

}  // namespace wefft
