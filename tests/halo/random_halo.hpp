// Seeded halo problems: grids and tilings, orders and strides, and widths beyond the neighbours' blocks.
#pragma once

#include "tests/support/random.hpp"
#include "wefft/problem.hpp"

namespace wefft::test {

/// It keeps the elements of `type`, its number of axes, and whether it has a batch, since those choose the kernels.
Problem random_halo(Random& random, Problem type, int ranks);

/// The halo has real numbers in periodic bricks, with two layers of ghosts.
Problem brick_halo(const std::vector<int>& grid);

/// The pipeline that adds the halo's ghosts, transforms there and back, and fills them.
Problem around_round_trip(Random& random, Problem halo);

}  // namespace wefft::test
