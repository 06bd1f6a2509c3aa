#include "cli/run/reference.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "planner/problem/accuracy.hpp"

namespace wefft::cli {
namespace {

constexpr int kTerms = 2;

// Calls `visit(offset, value)` for each of the block's points, with the sum of the products.
template <class Visit>
void evaluate(const std::vector<Factors>& products, const HostBlock& block, const Visit& visit) {
  const int last = count(block.strides) - 1;
  PreciseLine weights;
  for_each_row(block.box, [&](const Extents& point) {
    weights.assign(products.size(), 1);
    for (int term = 0; term < count(products); ++term) {
      for (int dim = 0; dim < last; ++dim) weights[term] *= products[term][dim][point[dim] - block.box.lower[dim]];
    }
    const Index start = block.offset_of(point);
    for (Index i = 0; i < block.box.extent[last]; ++i) {
      Precise sum = 0;
      for (int term = 0; term < count(products); ++term) sum += times(weights[term], products[term][last][i]);
      visit(start + i * block.strides[last], sum);
    }
  });
}

std::vector<Factors> products_in(const HostBlock& block, const std::vector<KnownValues>& terms,
                                 Factors (KnownValues::*side)(const Share&) const) {
  std::vector<Factors> products;
  products.reserve(terms.size());
  for (const KnownValues& term : terms) products.push_back((term.*side)({block.box, block.wave_vectors}));
  return products;
}

std::uint64_t mixed(std::uint64_t bits, Index number) {
  bits = (bits + number + 1) * 0xd1342543de82ef95;
  bits = (bits ^ (bits >> 32)) * 0xaf251af3b0f025b5;
  return bits ^ (bits >> 29);
}

// Calls `visit(byte, bits)` for each of the block's points, with enough random bits for the widest element.
template <class Visit>
void draw_bits(std::uint64_t seed, const HostBlock& block, const Visit& visit) {
  const int last = count(block.strides) - 1;
  for_each_row(block.box, [&](const Extents& point) {
    std::uint64_t row = seed;
    for (int dim = 0; dim < last; ++dim) row = mixed(row, point[dim]);
    const Index start = block.offset_of(point);
    for (Index i = 0; i < block.box.extent[last]; ++i) {
      const std::array bits{mixed(row, 2 * (point[last] + i)), mixed(row, 2 * (point[last] + i) + 1)};
      visit((start + i * block.strides[last]) * block.element.bytes(), bits.data());
    }
  });
}

double squared(const Precise& value) {
  return static_cast<double>(value.real() * value.real() + value.imag() * value.imag());
}

}  // namespace

double Comparison::relative_error() const {
  double error = squared_error;
  for (const Precise& miss : misses) error += squared(miss) / count(misses);
  return error == 0 ? 0 : std::sqrt(error / squared_reference);
}

Reference::Reference(const Problem& problem, Direction direction, std::uint64_t seed) : seed_(seed) {
  if (moves_bits(problem)) return;
  // A result that is known only by projections has one term, since each term would need other weights.
  do {
    terms_.emplace_back(problem, direction, kTerms * seed + terms_.size());
  } while (count(terms_) < kTerms && terms_.front().knows_result());
}

void Reference::fill_source(HostBlock& block) {
  if (volume(block.box) == 0) return;
  if (terms_.empty()) {
    return draw_bits(seed_, block, [&](Index byte, const void* bits) {
      std::memcpy(&block.bytes[byte], bits, block.element.bytes());
    });
  }
  evaluate(products_in(block, terms_, &KnownValues::source), block,
           [&](Index offset, const Precise& value) { block.set(offset, std::complex<double>(value)); });
  if (terms_.front().knows_result()) return;
  const PreciseLine due = terms_.front().projections(block.wave_vectors);
  for (int projection = 0; projection < count(due); ++projection) comparison_.misses[projection] += due[projection];
}

void Reference::compare_result(const HostBlock& block) {
  if (volume(block.box) == 0) return;
  if (terms_.empty()) {
    return draw_bits(seed_, block, [&](Index byte, const void* bits) {
      comparison_.squared_error += std::memcmp(&block.bytes[byte], bits, block.element.bytes()) == 0 ? 0 : 1;
      comparison_.squared_reference += 1;
    });
  }
  if (!terms_.front().knows_result()) return project(block);
  evaluate(products_in(block, terms_, &KnownValues::result), block, [&](Index offset, Precise value) {
    if (!block.element.is_complex) value.imag(0);
    comparison_.squared_error += squared(Precise(block.get(offset)) - value);
    comparison_.squared_reference += squared(value);
  });
}

void Reference::project(const HostBlock& block) {
  for (int projection = 0; projection < KnownValues::kProjections; ++projection) {
    // A sum of a billion terms loses too much even in long double, so it is added up in runs.
    constexpr int kRun = 4096;
    Precise run = 0;
    int terms = 0;
    Precise& miss = comparison_.misses[projection];
    evaluate({terms_.front().weights(projection, {block.box})}, block, [&](Index offset, const Precise& weight) {
      const Precise found(block.get(offset));
      run += times(weight, found);
      if (projection == 0) comparison_.squared_reference += squared(found);
      if (++terms < kRun) return;
      miss -= std::exchange(run, 0);
      terms = 0;
    });
    miss -= run;
  }
}

}  // namespace wefft::cli
