// Fills blocks in host memory with known values, and compares results with theirs in long double.
#pragma once

#include <cstdint>
#include <vector>

#include "cli/npy/host_block.hpp"
#include "runtime/measure/known_values.hpp"

namespace wefft::cli {

/// Sums over points, which add up over blocks and processes.
struct Comparison {
  double squared_error = 0;
  double squared_reference = 0;
  /// The error of each projection, where the result is known only by those.
  PreciseLine misses = PreciseLine(KnownValues::kProjections);

  double relative_error() const;
};

/// The source is a sum of a few products, or random bits in a reshape.
class Reference {
 public:
  /// `problem` must be valid.
  Reference(const Problem& problem, Direction direction, std::uint64_t seed);

  /// Call each of these once for each block.
  void fill_source(HostBlock& block);
  void compare_result(const HostBlock& block);

  const Comparison& comparison() const { return comparison_; }

 private:
  void project(const HostBlock& block);

  std::uint64_t seed_;
  /// There are no terms if the source is random bits.
  std::vector<KnownValues> terms_;
  Comparison comparison_;
};

}  // namespace wefft::cli
