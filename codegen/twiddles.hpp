// The roots of unity that a generated transform reads, as templates/stockham.cuh lays them out.
#pragma once

#include <cstdint>
#include <vector>

#include "planner/ir/program.hpp"

namespace wefft {

/// The roots that the stages use. An even real transform has one more for each complex point, after them.
Index stage_twiddle_count(const Tile& tile);

/// The factors into which a sweep splits its scaling. All at the store, a sum could overflow where the result does
/// not, and all at the load, a term could underflow. So each stage takes a power of two that makes up for its growth.
struct ScaleShares {
  double load = 1;
  /// For each stage after the first, whose share is the load's.
  std::vector<double> stages = {};
  double store = 1;
};
ScaleShares scale_shares(const Sweep& sweep);

/// Each is computed in long double and rounded once. They carry `ScaleShares::stages`.
void append_twiddles(const Transform& transform, const Tile& tile, const std::vector<double>& shares,
                     Precision precision, std::vector<std::uint64_t>& words);

/// Whether the end's formula has a root for each point, and those roots.
bool has_roots(const LineEnd& end, bool is_prologue);
void append_roots(const LineEnd& end, bool is_prologue, Precision precision, std::vector<std::uint64_t>& words);

}  // namespace wefft
