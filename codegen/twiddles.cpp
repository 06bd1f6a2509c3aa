#include "codegen/twiddles.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "planner/ir/radices.hpp"

namespace wefft {
namespace {

// How much the ends of a line can add to the growth of its DFT: a c2r's first step doubles, and so does a DCT's.
constexpr double kGrowthAtEnds = 4;

void append_root(Index turns, Index whole, double factor, Precision precision, std::vector<std::uint64_t>& words) {
  append_number(exact_root(turns, whole) * static_cast<long double>(factor), precision, words);
}

void append_step_twiddles(const std::vector<int>& radices, const std::vector<double>& shares, Precision precision,
                          std::vector<std::uint64_t>& words) {
  Index done = radices.front();
  for (int step = 1; step < count(radices); ++step) {
    const int radix = radices[step];
    for (int input = 1; input < radix; ++input) {
      for (Index k = 0; k < done; ++k) append_root(input * k, done * radix, shares[step - 1], precision, words);
    }
    done *= radix;
  }
}

// A convolution's sums reach the sum of the inputs' moduli. That is at most N times the largest input, and the root of
// N times the largest unscaled output.
ScaleShares convolution_shares(const Transform& transform, const Tile& tile, double whole) {
  const std::vector steps(tile.radices.size() - 1, 1.0);
  if (transform.filters()) return {1, steps, whole};  // the chirp has made room
  const auto length = static_cast<double>(transform.complex_length());
  const double load =
      std::ldexp(1.0, std::ilogb(std::clamp(whole / std::sqrt(length), 1 / length, 1.0) / kGrowthAtEnds));
  return {load, steps, whole / load};
}

bool is_type_4(const LineEnd& end) { return end.formula == Kind::dct4 || end.formula == Kind::dst4; }

}  // namespace

ExactNumber exact_root(Index turns, Index whole) {
  return std::polar(
      1.0L, -2 * std::numbers::pi_v<long double> * static_cast<long double>(turns) / static_cast<long double>(whole));
}

void append_number(const ExactNumber& number, Precision precision, std::vector<std::uint64_t>& words) {
  if (precision == f32) {
    words.push_back(
        std::bit_cast<std::uint64_t>(std::array{static_cast<float>(number.real()), static_cast<float>(number.imag())}));
  } else {
    for (long double part : {number.real(), number.imag()})
      words.push_back(std::bit_cast<std::uint64_t>(static_cast<double>(part)));
  }
}

Index step_twiddle_count(const Tile& tile) { return tile.radix_product() - (tile.looped ? 0 : tile.radices.front()); }

ScaleShares scale_shares(const Sweep& sweep) {
  const auto* scale = find_node<Scale>(sweep.body);
  const double whole = scale != nullptr ? scale->factor : 1;
  const auto* transform = find_node<Transform>(sweep.body);
  const bool transforms = transform != nullptr;
  if (transforms && convolves(*transform, sweep.tile)) return convolution_shares(*transform, sweep.tile, whole);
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
  if (tile.looped) {
    for (Index k = 0; k < tile.radix_product(); ++k) append_root(k, tile.radix_product(), 1, precision, words);
  } else {
    append_step_twiddles(tile.radices, shares, precision, words);
  }
  if (transform.complex_length() != transform.length) {
    for (Index k = 0; k < transform.complex_length(); ++k) append_root(k, transform.length, 1, precision, words);
  }
  if (convolves(transform, tile))
    append_step_twiddles({tile.radices.rbegin(), tile.radices.rend()}, shares, precision, words);
}

bool has_factor_table(const Sweep& sweep) {
  constexpr Index kLongestTable = 1 << 15;
  const Transform& transform = *find_node<Transform>(sweep.body);
  return transform.factor && transform.factor->done > 1 && transform.factor->done * transform.length <= kLongestTable &&
         sweep.load_form.fastest() != transform.dim;
}

void append_factor_twiddles(const Transform& transform, Precision precision, std::vector<std::uint64_t>& words) {
  const Index done = transform.factor.value().done;
  for (Index residue = 0; residue < done; ++residue) {
    for (Index r = 0; r < transform.length; ++r) append_root(residue * r, done * transform.length, 1, precision, words);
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
