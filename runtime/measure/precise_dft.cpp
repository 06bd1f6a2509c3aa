#include "runtime/measure/precise_dft.hpp"

#include <bit>
#include <numbers>

namespace wefft {
namespace {

constexpr std::size_t kLongestDirectLine = 256;

PreciseLine first_roots(std::size_t how_many, std::size_t order, Direction direction) {
  PreciseLine roots(how_many);
  for (std::size_t power = 0; power < how_many; ++power) roots[power] = root_of_unity(power, order, direction);
  return roots;
}

PreciseLine power_of_two_fft(PreciseLine line, Direction direction) {
  const std::size_t half = line.size() / 2;
  const PreciseLine roots = first_roots(half, line.size(), direction);
  PreciseLine next(line.size());
  for (std::size_t run = 1; run <= half; run *= 2) {
    for (std::size_t start = 0; start < half; start += run) {
      for (std::size_t i = start; i < start + run; ++i) {
        next[start + i] = line[i] + line[i + half];
        next[start + i + run] = times(line[i] - line[i + half], roots[start]);
      }
    }
    line.swap(next);
  }
  return line;
}

// This is Bluestein's algorithm. jk = (j^2 + k^2 - (k - j)^2) / 2 makes the DFT a convolution, which may be padded.
PreciseLine chirp_fft(PreciseLine line, Direction direction) {
  const std::size_t length = line.size();
  const std::size_t padded = std::bit_ceil(2 * length);
  PreciseLine chirp(length);
  PreciseLine filter(padded);
  for (std::size_t j = 0, square = 0; j < length; square = (square + 2 * j + 1) % (2 * length), ++j) {
    chirp[j] = root_of_unity(square, 2 * length, direction);
    filter[j] = filter[(padded - j) % padded] = std::conj(chirp[j]);
    line[j] *= chirp[j];
  }
  line.resize(padded);
  line = power_of_two_fft(std::move(line), Direction::forward);
  filter = power_of_two_fft(std::move(filter), Direction::forward);
  for (std::size_t k = 0; k < padded; ++k) line[k] *= filter[k] / static_cast<long double>(padded);
  line = power_of_two_fft(std::move(line), Direction::backward);
  line.resize(length);
  for (std::size_t k = 0; k < length; ++k) line[k] *= chirp[k];
  return line;
}

}  // namespace

Precise root_of_unity(std::size_t power, std::size_t order, Direction direction) {
  const long double angle = 2 * std::numbers::pi_v<long double> * power / order;
  return std::polar(1.0L, direction == Direction::forward ? -angle : angle);
}

PreciseLine direct_dft(const PreciseLine& line, Direction direction) {
  const std::size_t length = line.size();
  const PreciseLine roots = first_roots(length, length, direction);
  PreciseLine result(length);
  for (std::size_t k = 0; k < length; ++k) {
    for (std::size_t j = 0; j < length; ++j) result[k] += times(line[j], roots[j * k % length]);
  }
  return result;
}

PreciseLine precise_dft(PreciseLine line, Direction direction) {
  if (line.size() <= kLongestDirectLine) return direct_dft(line, direction);
  if (std::has_single_bit(line.size())) return power_of_two_fft(std::move(line), direction);
  return chirp_fft(std::move(line), direction);
}

}  // namespace wefft
