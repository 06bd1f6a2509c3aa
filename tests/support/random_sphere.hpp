// Spheres of wave vectors that fit a grid.
#pragma once

#include <vector>

#include "planner/base/geometry.hpp"
#include "tests/support/random.hpp"

namespace wefft::test {

/// A cutoff, or lists: whole columns or single modes dealt to the ranks, in any order. It is never empty.
/// The axes have at least 3 points.
Sphere random_sphere(Random& random, const Extents& shape, bool is_half, int ranks);

/// Every G with |G + k|^2 / 2 <= cutoff among those that `shape` can tell apart from -G, ascending.
std::vector<WaveVector> modes_within_cutoff(const Sphere& sphere, const Extents& shape);

inline WaveVector negated(const WaveVector& mode) { return {-mode[0], -mode[1], -mode[2]}; }

}  // namespace wefft::test
