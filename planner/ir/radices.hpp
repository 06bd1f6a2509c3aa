// The ways in which a block can compute a DFT: in radix steps, unrolled or looped, or as a convolution of another
// length.
#pragma once

#include <vector>

#include "planner/ir/body.hpp"
#include "planner/problem/choices.hpp"
#include "planner/problem/machine.hpp"

namespace wefft {

constexpr int kLargestRadix = 32;
/// Up to this prime, memory bounds a radix step and its arithmetic does not show.
constexpr int kLargestLightPrime = 13;

enum class DftMethod { stockham, rader, bluestein, looped, filtered };

/// Whether radix steps can make up the length.
bool is_smooth(Index length);

/// The method whose radices have this product, if any has.
std::optional<DftMethod> method_of(const Transform& transform, Index radix_product);
/// The method of a tile that has no fault.
DftMethod method_of(const Transform& transform, const Tile& tile);

/// Whether the tile's radices are those of a convolution, which runs them twice.
inline bool convolves(const Transform& transform, const Tile& tile) {
  return tile.radix_product() != transform.complex_length() || transform.filters();
}

/// The products of radices that are worth trying, from the least.
std::vector<int> radix_products(const Transform& transform);

/// Whether one line, or its convolution, fits in a block's shared memory.
bool fits_block(const Transform& transform, Precision precision, const Gpu& gpu);

/// Lists those with the fewest radix steps or one more, each with descending and with ascending radices.
std::vector<std::vector<int>> factorizations(int length);

/// The instructions that a point takes in a radix step, roughly.
double step_instructions(int radix);

}  // namespace wefft
