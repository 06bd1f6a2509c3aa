#include "bench/harness/product_array.hpp"

#include <algorithm>
#include <numbers>
#include <random>
#include <thread>

#include "planner/ir/fold.hpp"

namespace wefft::bench {
namespace {

constexpr int kSamples = 512;

template <class Work>
void on_all_cores(Index items, const Work& work) {
  const GridSide split{static_cast<int>(std::max(1U, std::thread::hardware_concurrency()))};
  std::vector<std::jthread> threads;
  threads.reserve(split.parts);
  for (int part = 0; part < split.parts; ++part) {
    threads.emplace_back([&, part] {
      for (Index item = split.block_start(items, part); item < split.block_start(items, part + 1); ++item) work(item);
    });
  }
}

}  // namespace

ProductArray::ProductArray(const Problem& problem) : is_folded_(problem.shape.size() == 1), shape_(problem.shape) {
  if (is_folded_) shape_ = {squarest_fold(shape_[0]).rows, squarest_fold(shape_[0]).columns};
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> part(-1, 1);
  for (Index length : shape_) {
    for (std::complex<double>& value : vectors_.emplace_back(length)) value = {part(random), part(random)};
  }
}

void ProductArray::fill(std::complex<double>* array) const {
  const Index length = shape_.back();
  on_all_cores(product(shape_) / length, [&](Index row) {
    std::complex<double> factor = 1;
    Index rest = row;
    for (int axis = count(shape_) - 2; axis >= 0; rest /= shape_[axis--]) factor *= vectors_[axis][rest % shape_[axis]];
    std::ranges::transform(vectors_.back(), array + row * length,
                           [&](std::complex<double> value) { return factor * value; });
  });
}

std::complex<long double> ProductArray::direct_sum(Index output) const {
  std::complex<long double> all = 1;
  Index rest = output;
  for (int axis = count(shape_) - 1; axis >= 0; rest /= shape_[axis--]) {
    // Along a fold's rows, neighbours are a whole row apart.
    const Index period = !is_folded_ || axis == 0 ? shape_[axis] : product(shape_);
    const Index step = (is_folded_ ? output : rest) % period;
    std::complex<long double> sum = 0;
    Index phase = 0;
    for (std::complex<double> value : vectors_[axis]) {
      sum += std::complex<long double>(value) * std::polar(1.0L, -2 * std::numbers::pi_v<long double> * phase / period);
      phase = (phase + step) % period;
    }
    all *= sum;
  }
  return all;
}

double ProductArray::error_in(const std::complex<double>* spectrum) const {
  const Index points = product(shape_);
  std::vector<Index> outputs{0, points - 1};
  std::mt19937_64 random(2);
  while (count(outputs) < kSamples) outputs.push_back(static_cast<Index>(random() % points));
  std::vector<std::complex<long double>> sums(kSamples);
  on_all_cores(kSamples, [&](Index sample) { sums[sample] = direct_sum(outputs[sample]); });
  long double error = 0;
  long double norm = 0;
  for (int sample = 0; sample < kSamples; ++sample) {
    error += std::norm(std::complex<long double>(spectrum[outputs[sample]]) - sums[sample]);
    norm += std::norm(sums[sample]);
  }
  return static_cast<double>(std::sqrt(error / norm));
}

}  // namespace wefft::bench
