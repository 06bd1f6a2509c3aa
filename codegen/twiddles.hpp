// The roots of unity that a generated transform reads, as templates/stockham.cuh lays them out.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "planner/ir/program.hpp"

namespace wefft {

using ExactNumber = std::complex<long double>;

/// Returns exp(-2 pi i turns / whole).
ExactNumber exact_root(Index turns, Index whole);
void append_number(const ExactNumber& number, Precision precision, std::vector<std::uint64_t>& words);

/// The number of roots that the radix steps use. An even real transform has one more for each complex point, and then a
/// convolution has those of its second FFT.
Index step_twiddle_count(const Tile& tile);

/// The factors into which a sweep splits its scaling. Scaling only at the store, a sum could overflow where the result
/// does not; only at the load, a term could underflow. So each radix step takes a power of two that offsets its growth.
struct ScaleShares {
  double load = 1;
  /// The share of each radix step after the first. The first's is part of `load`.
  std::vector<double> steps = {};
  double store = 1;
};
ScaleShares scale_shares(const Sweep& sweep);

/// Each root is computed in long double and rounded once. `shares` is `ScaleShares::steps`, which the roots carry.
void append_twiddles(const Transform& transform, const Tile& tile, const std::vector<double>& shares,
                     Precision precision, std::vector<std::uint64_t>& words);

/// Whether a factor reads its twiddles from a table. That serves where a warp's threads share them; others compute
/// them.
bool has_factor_table(const Sweep& sweep);
void append_factor_twiddles(const Transform& transform, Precision precision, std::vector<std::uint64_t>& words);

/// Some formulas of a prologue or an epilogue need a root of unity for each point.
bool has_roots(const LineEnd& end, bool is_prologue);
void append_roots(const LineEnd& end, bool is_prologue, Precision precision, std::vector<std::uint64_t>& words);

}  // namespace wefft
