// The pass that turns the DFT of an axis with a very large prime factor into a convolution in several kernels.
#pragma once

#include "planner/ir/schedule.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

void convolve_long_primes(Schedule& schedule, const Gpu& gpu);

}  // namespace wefft
