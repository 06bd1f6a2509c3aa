#include "cli/reference.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "planner/validate.hpp"

namespace wefft::cli {
namespace {

PreciseLine random_line(Index length, bool is_complex, std::mt19937_64& random) {
  std::uniform_real_distribution<double> uniform(-1, 1);
  PreciseLine line(length);
  for (Precise& value : line) value = {uniform(random), is_complex ? uniform(random) : 0};
  return line;
}

// `length` is in real space. After a c2r axis, only the real part of the product counts.
PreciseLine transform_axis(PreciseLine line, Kind kind, Index length, Direction direction) {
  if (kind == Kind::none) return line;
  if (kind == r2c && direction == Direction::backward) {
    for (Index k = 1; 2 * k < length; ++k) line[k] *= 2;  // for its mirror image
    line.resize(length);
  }
  line = precise_dft(std::move(line), direction);
  if (kind == r2c && direction == Direction::forward) line.resize(length / 2 + 1);
  return line;
}

long double scale_of(Norm norm, Direction direction, long double points) {
  if (norm == Norm::ortho) return 1 / std::sqrt(points);
  return norm == (direction == Direction::forward ? Norm::forward : Norm::backward) ? 1 / points : 1;
}

// Calls `visit(offset, real, imaginary)` for each of the block's points.
template <class Visit>
void evaluate(const Reference::Products& products, const HostBlock& block, const Visit& visit) {
  const int last = count(block.strides) - 1;
  for_each_row(block.box, c_order(last + 1), [&](const Extents& point) {
    std::array<Precise, Reference::kTerms> weights;
    std::array<const Precise*, Reference::kTerms> rows{};
    for (int term = 0; term < Reference::kTerms; ++term) {
      weights[term] = 1;
      for (int dim = 0; dim < last; ++dim) weights[term] *= products[term][dim][point[dim]];
      rows[term] = &products[term][last][point[last]];
    }
    const Index start = block.offset_of(point);
    for (Index i = 0; i < block.box.extent[last]; ++i) {
      // Spelled out, since the checks for infinity in a complex product take several times as long.
      long double real = 0;
      long double imaginary = 0;
      for (int term = 0; term < Reference::kTerms; ++term) {
        const Precise& a = weights[term];
        const Precise& b = rows[term][i];
        real += a.real() * b.real() - a.imag() * b.imag();
        imaginary += a.real() * b.imag() + a.imag() * b.real();
      }
      visit(start + i * block.strides[last], real, block.element.is_complex ? imaginary : 0);
    }
  });
}

}  // namespace

Reference::Reference(const Problem& problem, Direction direction, std::uint64_t seed) {
  const std::vector<Kind> kinds = axis_kinds(problem);
  const bool is_forward = direction == Direction::forward;
  const bool is_complex = !is_forward || std::find(kinds.begin(), kinds.end(), r2c) == kinds.end();
  std::mt19937_64 random(seed);
  for (int term = 0; term < kTerms; ++term) {
    source_[term] = result_[term] = {random_line(problem.batch, is_complex, random)};
    long double transformed_points = 1;
    for (int axis = 0; axis < count(kinds); ++axis) {
      const Index length = problem.shape[axis];
      const Index stored = kinds[axis] == r2c && !is_forward ? length / 2 + 1 : length;
      source_[term].push_back(random_line(stored, is_complex, random));
      result_[term].push_back(transform_axis(source_[term].back(), kinds[axis], length, direction));
      if (kinds[axis] != Kind::none) transformed_points *= length;
    }
    for (Precise& value : result_[term].front()) value *= scale_of(problem.norm, direction, transformed_points);
  }
}

void Reference::fill_source(HostBlock& block) const {
  evaluate(source_, block, [&](Index offset, long double real, long double imaginary) {
    block.set(offset, {static_cast<double>(real), static_cast<double>(imaginary)});
  });
}

SquaredNorms Reference::compare_result(const HostBlock& block) const {
  const auto squared = [](long double real, long double imaginary) {
    return static_cast<double>(real * real + imaginary * imaginary);
  };
  SquaredNorms norms;
  evaluate(result_, block, [&](Index offset, long double real, long double imaginary) {
    const std::complex<double> found = block.get(offset);
    norms.of_error += squared(found.real() - real, found.imag() - imaginary);
    norms.of_reference += squared(real, imaginary);
  });
  return norms;
}

}  // namespace wefft::cli
