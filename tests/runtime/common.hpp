// What most runtime tests include, and the problems that they share so as to share compiled kernels.
#pragma once

#include "build_config.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/trial.hpp"

namespace wefft::test {

using Complex = std::complex<double>;

/// For four ranks. No axis divides evenly.
inline Problem uneven_pencils() { return {.shape = {5, 7, 6}, .kind = r2c, .decomposition = {2, 2}}; }

/// For any number of ranks.
inline Problem small_slabs() { return {.shape = {8, 6, 10}, .kind = r2c, .decomposition = slab}; }

inline Problem in_place(Problem problem) {
  problem.in_place = true;
  return problem;
}

}  // namespace wefft::test
