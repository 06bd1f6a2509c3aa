#include "codegen/twiddles.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace wefft {
namespace {

// How much the ends of a line can add to the growth of its DFT: a c2r's first step doubles, and so does a DCT's.
constexpr double kGrowthAtEnds = 4;

// Appends factor * exp(-2 pi i turns / whole).
void append_root(Index turns, Index whole, double factor, Precision precision, std::vector<std::uint64_t>& words) {
  const long double angle =
      -2 * std::numbers::pi_v<long double> * static_cast<long double>(turns) / static_cast<long double>(whole);
  const std::array parts{factor * std::cos(angle), factor * std::sin(angle)};
  if (precision == f32) {
    words.push_back(
        std::bit_cast<std::uint64_t>(std::array{static_cast<float>(parts[0]), static_cast<float>(parts[1])}));
  } else {
    for (long double part : parts) words.push_back(std::bit_cast<std::uint64_t>(static_cast<double>(part)));
  }
}

bool is_type_4(const LineEnd& end) { return end.formula == Kind::dct4 || end.formula == Kind::dst4; }

}  // namespace

Index step_twiddle_count(const Tile& tile) {
  Index length = 1;
  for (int radix : tile.radices) length *= radix;
  return length - tile.radices.front();
}

ScaleShares scale_shares(const Sweep& sweep) {
  const auto* scale = find_node<Scale>(sweep.body);
  const double whole = scale != nullptr ? scale->factor : 1;
  const bool transforms = find_node<Transform>(sweep.body) != nullptr;
  if (!transforms && first_end_of(sweep.body) == nullptr) return {.store = whole};
  double growth = kGrowthAtEnds;
  double taken = 1;
  const auto share_of = [&](int radix) {
    growth *= radix;
    const double so_far = std::ldexp(1.0, std::ilogb(std::clamp(whole, 1 / growth, 1.0)));
    return so_far / std::exchange(taken, so_far);
  };
  ScaleShares shares{.load = share_of(transforms ? sweep.tile.radices.front() : 1)};
  for (int step = 1; transforms && step < count(sweep.tile.radices); ++step) {
    shares.steps.push_back(share_of(sweep.tile.radices[step]));
  }
  shares.store = whole / taken;
  return shares;
}

void append_twiddles(const Transform& transform, const Tile& tile, const std::vector<double>& shares,
                     Precision precision, std::vector<std::uint64_t>& words) {
  Index done = tile.radices.front();
  for (int step = 1; step < count(tile.radices); ++step) {
    const int radix = tile.radices[step];
    for (int input = 1; input < radix; ++input) {
      for (Index k = 0; k < done; ++k) append_root(input * k, done * radix, shares[step - 1], precision, words);
    }
    done *= radix;
  }
  if (transform.complex_length() != transform.length) {
    for (Index k = 0; k < transform.complex_length(); ++k) append_root(k, transform.length, 1, precision, words);
  }
}

bool has_roots(const LineEnd& end, bool is_prologue) {
  return is_type_4(end) || end.formula == (is_prologue ? Kind::dct3 : Kind::dct2) ||
         end.formula == (is_prologue ? Kind::dst3 : Kind::dst2);
}

void append_roots(const LineEnd& end, bool is_prologue, Precision precision, std::vector<std::uint64_t>& words) {
  for (Index k = 0; k < end.points; ++k) {
    const Index eighths = is_type_4(end) ? (is_prologue ? 4 * k : 2 * k + 1) : (is_prologue ? -2 * k : 2 * k);
    append_root(eighths, 8 * end.points, 1, precision, words);
  }
}

}  // namespace wefft
