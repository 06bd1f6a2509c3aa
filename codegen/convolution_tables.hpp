// The tables that templates/convolution.cuh reads. Each number is computed in long double, and rounded once.
#pragma once

#include <cstdint>
#include <vector>

#include "planner/ir/body.hpp"

namespace wefft {

/// The powers of the least generator of the numbers modulo a prime.
std::vector<std::uint16_t> generator_powers(Index prime);

/// Bluestein's chirp.
void append_chirp(Index length, Precision precision, std::vector<std::uint64_t>& words);

/// The spectrum of the filter of the transform's convolution, over its length.
void append_filter(const Transform& transform, Index cyclic_length, Precision precision,
                   std::vector<std::uint64_t>& words);

}  // namespace wefft
