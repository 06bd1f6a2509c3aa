#include "codegen/convolution_tables.hpp"

#include "codegen/twiddles.hpp"
#include "planner/ir/radices.hpp"

namespace wefft {
namespace {

using ExactLine = std::vector<ExactNumber>;

// Stockham's FFT, with a radix step for each prime.
ExactLine spectrum_of(ExactLine line) {
  const auto length = static_cast<Index>(line.size());
  ExactLine roots;
  for (Index turns = 0; turns < length; ++turns) roots.push_back(exact_root(turns, length));
  Index done = 1;
  for (Index radix : prime_factors(length)) {
    ExactLine next(length);
    const Index butterflies = length / radix;
    for (Index output = 0; output < length; ++output) {
      const Index mode = output % (done * radix);
      const Index butterfly = output / (done * radix) * done + output % done;
      next[output] = line[butterfly];
      for (Index input = 1; input < radix; ++input)
        next[output] += line[butterfly + input * butterflies] * roots[input * mode * (butterflies / done) % length];
    }
    line = std::move(next);
    done *= radix;
  }
  return line;
}

ExactNumber chirp_at(Index n, Index length) { return exact_root(n * n % (2 * length), 2 * length); }

ExactLine rader_filter(Index prime) {
  const std::vector<std::uint16_t> powers = generator_powers(prime);
  ExactLine filter;
  for (Index exponent = 0; exponent + 1 < prime; ++exponent)
    filter.push_back(exact_root(powers[(prime - 1 - exponent) % (prime - 1)], prime));
  return filter;
}

// It reaches from the last input to the last output. An odd real line has half as many on the side of its spectrum.
ExactLine bluestein_filter(const Transform& transform, Index cyclic_length) {
  const Index length = transform.complex_length();
  const Index modes = transform.is_real && length == transform.length ? length / 2 + 1 : length;
  const bool forward = transform.direction == Direction::forward;
  ExactLine filter(cyclic_length);
  for (Index lag = 1 - (forward ? length : modes); lag < (forward ? modes : length); ++lag)
    filter[(lag + cyclic_length) % cyclic_length] = std::conj(chirp_at(lag, length));
  return filter;
}

}  // namespace

std::vector<std::uint16_t> generator_powers(Index prime) {
  std::vector<std::uint16_t> powers;
  for (Index generator = 2; std::ssize(powers) + 1 < prime; ++generator) {
    powers = {1};
    for (Index power = generator; power != 1; power = power * generator % prime)
      powers.push_back(static_cast<std::uint16_t>(power));
  }
  return powers;
}

void append_chirp(Index length, Precision precision, std::vector<std::uint64_t>& words) {
  for (Index n = 0; n < length; ++n) append_number(chirp_at(n, length), precision, words);
}

void append_filter(const Transform& transform, Index cyclic_length, Precision precision,
                   std::vector<std::uint64_t>& words) {
  const bool is_rader = method_of(transform, cyclic_length) == DftMethod::rader;
  for (const ExactNumber& mode :
       spectrum_of(is_rader ? rader_filter(transform.complex_length()) : bluestein_filter(transform, cyclic_length))) {
    append_number(mode / static_cast<long double>(cyclic_length), precision, words);
  }
}

}  // namespace wefft
