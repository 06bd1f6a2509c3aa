// The templates' small DFTs, compiled as host code.
#include <gtest/gtest.h>

#include <complex>
#include <numbers>

#include "tests/support/random.hpp"

// All of them, so that the compiler's warnings and the linter see each.
#define WEFFT_CPU_TWIN
#include "templates/copy.cuh"
#include "templates/planes.cuh"
#include "templates/symmetrize.cuh"

namespace wefft::test {
namespace {

constexpr long double kWholeTurn = 2 * std::numbers::pi_v<long double>;

TEST(Butterflies, HaveRootsWithinOneUnitInTheLastPlace) {
  for (int whole = 1; whole <= 32; ++whole) {
    for (int turns = 0; turns < whole; ++turns) {
      const long double angle = kWholeTurn * turns / whole;
      EXPECT_LE(std::abs(device::cosine(turns, whole) - std::cos(angle)), 0x1p-52) << turns << "/" << whole;
      EXPECT_LE(std::abs(device::sine(turns, whole) - std::sin(angle)), 0x1p-52) << turns << "/" << whole;
    }
  }
}

template <int kSize>
long double butterfly_error() {
  Random random(kSize);
  std::complex<long double> input[kSize];
  device::Complex<double> points[kSize];
  for (int n = 0; n < kSize; ++n) {
    points[n] = {random.signed_fraction(), random.signed_fraction()};
    input[n] = {points[n].re, points[n].im};
  }
  device::butterfly(points);
  long double worst = 0;
  for (int k = 0; k < kSize; ++k) {
    std::complex<long double> difference(points[k].re, points[k].im);
    for (int n = 0; n < kSize; ++n) difference -= input[n] * std::polar(1.0L, -kWholeTurn * (n * k % kSize) / kSize);
    worst = std::max(worst, std::abs(difference));
  }
  return worst;
}

TEST(Butterflies, OfPrimePowerAndCoprimeSizesMatchTheDefinition) {
  for (long double error : {butterfly_error<2>(), butterfly_error<13>(), butterfly_error<27>(), butterfly_error<30>(),
                            butterfly_error<32>()}) {
    EXPECT_LE(error, 4e-15);
  }
}

}  // namespace
}  // namespace wefft::test
