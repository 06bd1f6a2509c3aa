#include "planner/ir/radices.hpp"

#include <algorithm>
#include <bit>

namespace wefft {
namespace {

// Above this, a butterfly costs a convolution more than a longer length would.
constexpr int kLargestCheapPrime = 7;

bool has_primes_up_to(Index length, int largest) {
  for (int factor = 2; factor <= largest && length > 1; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

bool suits_rader(Index length) { return is_smooth(length - 1) && prime_factors(length).size() == 1; }

// An odd real line has half as many modes. A complex line's filter is even, so its two ends may share a point.
Index least_bluestein_length(const Transform& transform) {
  const Index length = transform.complex_length();
  return transform.is_real && length == transform.length ? length + length / 2 : 2 * length - 2;
}

// Adds to `found` each way to continue the descending `radices` with at most `steps` more.
void factorize(int length, int steps, std::vector<int>& radices, std::vector<std::vector<int>>& found) {
  if (length == 1) found.push_back(radices.empty() ? std::vector{1} : radices);
  if (length == 1 || steps == 0) return;
  for (int radix = radices.empty() ? kLargestRadix : radices.back(); radix > 1; --radix) {
    if (length % radix != 0) continue;
    radices.push_back(radix);
    factorize(length / radix, steps - 1, radices, found);
    radices.pop_back();
  }
}

}  // namespace

bool is_smooth(Index length) { return has_primes_up_to(length, kLargestRadix); }

std::optional<DftMethod> method_of(const Transform& transform, Index radix_product) {
  const Index length = transform.complex_length();
  if (radix_product == length) return transform.filters() ? DftMethod::filtered : DftMethod::stockham;
  if (is_smooth(length)) return {};
  if (radix_product == length - 1 && suits_rader(length)) return DftMethod::rader;
  return radix_product >= least_bluestein_length(transform) ? std::optional(DftMethod::bluestein) : std::nullopt;
}

DftMethod method_of(const Transform& transform, const Tile& tile) {
  return tile.looped ? DftMethod::looped : method_of(transform, tile.radix_product()).value();
}

std::vector<int> radix_products(const Transform& transform) {
  constexpr int kMostPaddings = 4;
  const auto length = static_cast<int>(transform.complex_length());
  if (is_smooth(length)) return {length};
  if (suits_rader(length)) return {length - 1};
  const auto least = static_cast<int>(least_bluestein_length(transform));
  const auto power_of_two = static_cast<int>(std::bit_ceil(static_cast<unsigned>(least)));
  std::vector<int> products;
  for (int padded = least; padded < power_of_two && count(products) < kMostPaddings; ++padded) {
    if (has_primes_up_to(padded, kLargestCheapPrime)) products.push_back(padded);
  }
  if (products.empty() || 3 * power_of_two < 4 * least) products.push_back(power_of_two);
  return products;
}

bool fits_block(const Transform& transform, Precision precision, const Gpu& gpu) {
  const Index most_points = gpu.shared_bytes_per_block / Element{precision, true}.bytes();
  return transform.complex_length() <= most_points && radix_products(transform).front() <= most_points;
}

std::vector<std::vector<int>> factorizations(int length) {
  std::vector<int> radices;
  std::vector<std::vector<int>> found;
  int steps = 0;
  while (found.empty()) factorize(length, ++steps, radices, found);
  found.clear();
  factorize(length, steps + 1, radices, found);
  for (int index = count(found) - 1; index >= 0; --index) {
    if (found[index].front() != found[index].back()) found.push_back({found[index].rbegin(), found[index].rend()});
  }
  return found;
}

double step_instructions(int radix) {
  // A step has a twiddle, and passes through shared memory. A prime's butterfly is a small matrix product.
  double instructions = 6;
  for (int prime = 2; radix > 1; ++prime) {
    for (; radix % prime == 0; radix /= prime) instructions += prime == 2 ? 2.5 : prime + 2;
  }
  return instructions;
}

}  // namespace wefft
