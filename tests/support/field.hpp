// Whole arrays in extended precision, which every result is compared with.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "wefft/problem.hpp"

namespace wefft::test {

using Exact = std::complex<long double>;

/// In C order. Real data has zero imaginary parts.
struct Field {
  Field(std::int64_t members, std::vector<std::int64_t> axes, Exact fill = 0);

  std::int64_t points_per_member() const;

  std::int64_t batch;
  std::vector<std::int64_t> shape;
  std::vector<Exact> values;
  /// The parts of a value are the low and the high 64 bits of an element of any type.
  bool holds_bits = false;
};

/// The kind of each axis, worked out without the planner.
std::vector<Kind> kinds_of(const Problem& problem);

bool is_reshape(const Problem& problem);
bool has_real_source(const Problem& problem, Direction direction);

/// The length of each axis, padding included.
std::vector<std::int64_t> transform_lengths(const Problem& problem);

/// The shape of the array that `direction` reads, without the batch. A sphere must have the lists of all ranks.
std::vector<std::int64_t> source_shape(const Problem& problem, Direction direction);

/// Random values for `direction` to read, exact in the problem's precision. A half spectrum is not Hermitian.
Field random_source(const Problem& problem, Direction direction, std::uint64_t seed);

}  // namespace wefft::test
