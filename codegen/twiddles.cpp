#include "codegen/twiddles.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

namespace wefft {

Index stage_twiddle_count(const Tile& tile) {
  Index length = 1;
  for (int radix : tile.radices) length *= radix;
  return length - tile.radices.front();
}

void append_twiddles(const Transform& transform, const Tile& tile, Precision precision,
                     std::vector<std::uint64_t>& words) {
  const auto append = [&](Index turns, Index whole) {
    const long double angle =
        -2 * std::numbers::pi_v<long double> * static_cast<long double>(turns) / static_cast<long double>(whole);
    const std::array parts{std::cos(angle), std::sin(angle)};
    if (precision == f32) {
      words.push_back(
          std::bit_cast<std::uint64_t>(std::array{static_cast<float>(parts[0]), static_cast<float>(parts[1])}));
    } else {
      for (long double part : parts) words.push_back(std::bit_cast<std::uint64_t>(static_cast<double>(part)));
    }
  };
  Index done = tile.radices.front();
  for (int stage = 1; stage < count(tile.radices); ++stage) {
    const int radix = tile.radices[stage];
    for (int input = 1; input < radix; ++input) {
      for (Index k = 0; k < done; ++k) append(input * k, done * radix);
    }
    done *= radix;
  }
  if (transform.complex_length() != transform.length) {
    for (Index k = 0; k < transform.complex_length(); ++k) append(k, transform.length);
  }
}

}  // namespace wefft
