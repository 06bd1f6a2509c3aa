#include "runtime/measure/known_values.hpp"

#include <numbers>
#include <numeric>
#include <random>

#include "planner/base/fail.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

PreciseLine random_line(Index length, bool is_complex, std::mt19937_64& random) {
  std::uniform_real_distribution<double> uniform(-1, 1);
  PreciseLine line(length);
  for (Precise& value : line) value = {uniform(random), is_complex ? uniform(random) : 0};
  return line;
}

Factors random_phases(const Extents& shape, std::mt19937_64& random) {
  std::uniform_real_distribution<double> angle(0, 2 * std::numbers::pi);
  Factors phases;
  for (Index length : shape) {
    for (Precise& value : phases.emplace_back(length)) value = std::polar(1.0, angle(random));
  }
  return phases;
}

Factors transformed(const Problem& problem, Direction direction, Factors factors) {
  for (int dim = 1; dim < count(factors); ++dim) factors[dim] = precise_axis(problem, dim - 1, direction, factors[dim]);
  return factors;
}

// The product of a mode's factors, without the batch's. With `sign` -1 it takes the opposite mode.
Precise value_at(const Factors& grid, const WaveVector& mode, int sign = 1) {
  const auto along = [&](int axis) -> const Precise& {
    const Index length = std::ssize(grid[axis + 1]);
    const Index index = sign * Index{mode[axis]} % length;
    return grid[axis + 1][index < 0 ? index + length : index];
  };
  return times(times(along(0), along(1)), along(2));
}

Factors part_of(const Factors& whole, const Share& share, bool is_list) {
  Factors part;
  if (is_list) {
    part = {whole.front(), {}};
    for (const WaveVector& mode : share.wave_vectors) part.back().push_back(value_at(whole, mode));
    return part;
  }
  for (int dim = 0; dim < count(whole); ++dim) {
    const auto first = whole[dim].begin() + share.box.lower[dim];
    part.emplace_back(first, first + share.box.extent[dim]);
  }
  return part;
}

}  // namespace

Box box_with_batch(const Layout& layout) {
  Box box = layout.box();
  box.lower.insert(box.lower.begin(), 0);
  box.extent.insert(box.extent.begin(), layout.batch());
  return box;
}

Share share_of(const Problem& problem, Direction reader, const Layout& layout) {
  Share share{box_with_batch(layout)};
  if (problem.sphere && space_read_by(problem, reader) == Space::spectral) share.wave_vectors = layout.wave_vectors();
  return share;
}

Factors random_weights(const Layout& layout, std::uint64_t seed) {
  Extents shape = layout.global_shape();
  shape.insert(shape.begin(), layout.batch());
  std::mt19937_64 random(seed);
  return part_of(random_phases(shape, random), {box_with_batch(layout)}, false);
}

KnownValues::KnownValues(const Problem& problem, Direction direction, std::uint64_t seed)
    : is_sphere_(problem.sphere.has_value()),
      is_backward_(direction == Direction::backward),
      is_half_sphere_(is_sphere_ && Dimensions(problem).real_dim.has_value()),
      is_adjoint_(problem.adjoint) {
  if (problem.input_format != Format::full)
    fail<Unsupported>("wefft cannot check, time or tune a plan with 16-bit arrays; leave the input's format full");
  const Dimensions own(problem);
  const bool is_complex = (is_backward_ ? own.output_element : own.input_element).is_complex;
  // A sphere picks its modes from the whole spectrum.
  const Problem grid =
      is_sphere_
          ? Problem{.shape = problem.shape, .batch = problem.batch, .norm = problem.norm, .adjoint = problem.adjoint}
          : problem;
  const Dimensions dimensions(grid);
  std::mt19937_64 random(seed);
  for (Index length : is_backward_ ? dimensions.spectrum : dimensions.real_space) {
    const bool must_be_real = is_half_sphere_ && source_.empty();  // the batch's factor must be its own conjugate
    source_.push_back(random_line(length, is_complex && !must_be_real, random));
  }
  if (knows_result()) result_ = transformed(grid, direction, source_);
  for (int projection = 0; projection < kProjections && !knows_result(); ++projection) {
    weights_.push_back(random_phases(dimensions.real_space, random));
    // The transform's matrix is symmetric.
    weights_of_modes_.push_back(transformed(grid, direction, weights_.back()));
  }
}

Factors KnownValues::source(const Share& share) const { return part_of(source_, share, is_sphere_ && is_backward_); }

Factors KnownValues::result(const Share& share) const {
  Factors part = part_of(result_, share, is_sphere_);
  for (int mode = 0; is_half_sphere_ && is_adjoint_ && mode < count(share.wave_vectors); ++mode)
    part.back()[mode] *= share.wave_vectors[mode] == WaveVector{} ? 1 : 2;
  return part;
}

Factors KnownValues::weights(int projection, const Share& share) const {
  return part_of(weights_[projection], share, false);
}

PreciseLine KnownValues::projections(const std::vector<WaveVector>& wave_vectors) const {
  PreciseLine sums(kProjections);
  for (const WaveVector& mode : wave_vectors) {
    const Precise value =
        value_at(source_, mode) / (is_half_sphere_ && (is_adjoint_ || mode == WaveVector{}) ? 2.0L : 1.0L);
    for (int projection = 0; projection < kProjections; ++projection) {
      sums[projection] += times(value, value_at(weights_of_modes_[projection], mode));
      if (is_half_sphere_)
        sums[projection] += times(std::conj(value), value_at(weights_of_modes_[projection], mode, -1));
    }
  }
  for (int projection = 0; projection < kProjections; ++projection) {
    sums[projection] *=
        std::inner_product(source_[0].begin(), source_[0].end(), weights_[projection][0].begin(), Precise());
  }
  return sums;
}

}  // namespace wefft
