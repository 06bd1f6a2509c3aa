// Valid problems with the callers' own storage, any kinds, padding and spheres, for property tests.
#pragma once

#include <cstdint>
#include <ostream>

#include "tests/support/random.hpp"
#include "wefft/problem.hpp"

namespace wefft::test {

enum class Family {
  storage,  ///< c2c and r2c, with boxes, orders, strides and ghosts.
  reshape,  ///< The same with no transform.
  kinds,    ///< Any kinds and padding, as wefft splits them.
  sphere,
  mixed,  ///< Any kinds and padding, or a sphere, in any storage.
};
inline constexpr Family kFamilies[] = {Family::storage, Family::reshape, Family::kinds, Family::sphere, Family::mixed};

std::ostream& operator<<(std::ostream& out, Family family);

/// It has about `most_points` points in each batch member or fewer, and lists the blocks of all ranks.
Problem random_problem(Random& random, Family family, int ranks, std::int64_t most_points);

/// As a process gives it that knows only its own blocks and wave vectors.
Problem own_part(Problem problem, int rank);

}  // namespace wefft::test
