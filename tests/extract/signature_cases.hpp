// Operators with each kind of argument.
#pragma once

#include <array>
#include <complex>
#include <cstdint>

#include "wefft/operator.hpp"

namespace signatures {

using namespace wefft::op;
using Complex = std::complex<double>;

/// With padding, and members of several kinds.
struct Medium {
  char tag;
  double viscosity;
  struct {
    float low, high;
  } band;
  std::array<std::int16_t, 3> counts;
  std::complex<float> phase;
};
enum class Sign : std::int8_t { minus = -1, plus = 1 };

WEFFT_OPERATOR inline Complex parameters(const Mode<2>& at, Complex u, const Medium& medium, Complex shift, Sign sign,
                                         float gain = 0.5F, int steps = 3, bool is_on = true) {
  const double rate = medium.tag + medium.viscosity * at.k[0] * at.k[0] + medium.band.high + medium.counts[2];
  return u * (is_on * static_cast<double>(sign) * gain * steps * rate * medium.phase.imag()) + shift;
}

using Potential = Field<double>;
WEFFT_OPERATOR inline std::array<double, 3> arrays(const Point<2>& /*at*/, const std::array<double, 2>& u,
                                                   Table<double, 1> window, Potential potential,
                                                   BatchField<std::array<double, 1>> own, Sum<double> energy,
                                                   RankSum<std::array<double, 1>> points, BatchSum<double> density) {
  energy += u[0] * u[1];
  points[0] += 1;
  density += u[0];
  return {u[0] * window, u[1] * potential, own[0]};
}

template <class Real>
WEFFT_OPERATOR void norm_of(Point<2> /*at*/, std::complex<Real> u, Sum<double> squares) {
  squares += std::norm(u);
}

/// Reverses each line, and weighs its points.
WEFFT_OPERATOR inline void reverse(const Point<2>& /*at*/, Line<double, 1> u, Line<const double, 1> weights,
                                   Scratch<double, 1> copy) {
  for (std::int64_t i = 0; i < u.size(); ++i) copy[i] = u[i];
  for (std::int64_t i = 0; i < u.size(); ++i) u[i] = copy[u.size() - 1 - i] * weights[i];
}

template <class Real>
class WEFFT_OPERATOR Heat {
 public:
  Heat(Real viscosity, Real time) : decay_(viscosity * time) {}
  std::complex<Real> operator()(const Mode<2>& at, std::complex<Real> u) const { return u * factor(at); }

 private:
  Real factor(const Mode<2>& at) const { return std::exp(-decay_ * (at.k[0] * at.k[0] + at.k[1] * at.k[1])); }

  Real decay_;
};

struct WEFFT_OPERATOR Negate {
  double operator()(const Point<2>& /*at*/, double u) const { return -u; }
};

}  // namespace signatures
