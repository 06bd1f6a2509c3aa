// Operators that use one part of C++ each. Their tests compare a kernel's results with those of a call on the host.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#include "tests/extract/borrowed_helpers.hpp"
#include "wefft/operator.hpp"

inline double shadowed(double x) { return x + 100; }
inline double cbrt(double x, double y) { return cbrt(x * y); }
extern "C" inline double with_c_linkage(double x) { return x / 3; }

namespace language {

using At = wefft::op::Point<2>;

WEFFT_OPERATOR inline double headers(const At& /*at*/, double u) {
  using namespace borrowed;
  return physics::doubled(physics::damping(u)) + physics::Gas().sound_speed(u * u);
}

#define LANGUAGE_GAIN 3
#define LANGUAGE_JOIN(a, b) a##b
#define LANGUAGE_NEGATED(x) -x  // NOLINT(bugprone-macro-parentheses): its sign must not merge with another
inline WEFFT_OPERATOR double macros(const At& /*at*/, double u) {
#if defined(LANGUAGE_FROM_THE_BUILD) && LANGUAGE_FROM_THE_BUILD == 7
  const double LANGUAGE_JOIN(off, set) = LANGUAGE_FROM_THE_BUILD;
#else
  const double offset = std::rand();
#endif
  const char text[] = R"(a "quoted" \ text
??/ of two lines)";
  return LANGUAGE_GAIN * BORROWED_SQUARE(u + offset) - LANGUAGE_NEGATED(u) + M_PI + sizeof text + text[11];
}

constexpr double kWeights[] = {0.5, 0.25, 0.125}, kSpare = 2;
const double kOldStyle = 1.0 / 3;
constexpr auto kSquares = [] {
  std::array<int, 5> squares{};
  for (int i = 0; i < 5; ++i) squares[i] = i * i;
  return squares;
}();
struct Stencil {
  static constexpr std::array<std::array<double, 2>, 2> kRows = {{{1, -2}, {3, 5}}};
  static constexpr int kWidth = 2;
  static const double kLate;
};
inline const double Stencil::kLate = 0.75;
constexpr std::complex<double> kTurn{0.6, 0.8};
template <class T>
constexpr T kThird = T(1) / 3;

WEFFT_OPERATOR inline double constants(const At& at, double u) {
  static constexpr double kLocal[] = {7, 11};
  const std::int64_t i = at.index[1];
  return u * kWeights[i % 3] + kSquares[i % 5] + Stencil::kRows[at.index[0] % 2][i % Stencil::kWidth] + kLocal[i % 2] +
         std::max(u, kOldStyle) + Stencil::kLate + (kTurn * u).imag() + std::min(kThird<double>, u) +
         std::min(u, std::numbers::inv_pi);
}

enum class Side : std::uint8_t { left = 1, right = 4 };
enum { bias = 9 };
enum Order { first = 1, second };
WEFFT_OPERATOR inline double enums(const At& at, double u) {
  using enum Side;
  switch (at.index[1] % 2 == 0 ? left : right) {
    case left: return u + static_cast<int>(bias);
    case Side::right: return u * static_cast<int>(second) + sizeof(Side);
  }
  return 0;
}

namespace outer {
inline namespace v2 {
inline double shadowed(double x) { return x + 1; }
}  // namespace v2
namespace inner {
struct Tag {
  double value;
};
inline double by_argument(Tag tag) { return 5 * tag.value; }
}  // namespace inner
}  // namespace outer
namespace brief = outer::inner;
using outer::shadowed;
WEFFT_OPERATOR inline double namespaces(const ::wefft::op::Point<2>& /*at*/, double u) {
  using std::sqrt;
  return shadowed(u) * ::shadowed(u) + by_argument(brief::Tag{u}) + ::std::cos(u) + ::sin(u) + sqrt(2 + u) +
         cbrt(u, 2) + with_c_linkage(u) + ::language::outer::v2::shadowed(u);
}

template <int kPower>
constexpr double power(double x) {
  return x * power<kPower - 1>(x);
}
template <>
constexpr double power<0>(double /*x*/) {
  return 1;
}
template <class T>
struct Traits {
  static constexpr int kRank = 0;
};
template <class T, std::size_t kSize>
struct Traits<std::array<T, kSize>> {
  static constexpr int kRank = 1 + Traits<T>::kRank;
};
template <class T>
struct Box {
  T held;
  T twice() const;
  std::string for_the_host() const { return std::to_string(held); }
};
template <class T>
T Box<T>::twice() const {
  return 2 * held;
}
template <class T>
Box(T) -> Box<T>;
template <class T>
concept Doubles = requires(T value) {
  value.twice();
};
double weight_of(const auto& value) {
  if constexpr (Doubles<decltype(value)>) return value.twice();
  return -1;
}
template <class... T>
auto total(T... parts) {
  return (parts + ...);
}
template <class T>
using Pair = std::array<T, 2>;
WEFFT_OPERATOR inline double templates(const At& /*at*/, double u) {
  return total(power<3>(u), Traits<Pair<Pair<int>>>::kRank, weight_of(Box{u}), weight_of(u));
}

class Vector {
 public:
  constexpr Vector(double x, double y) : x_(x), y_(y) {}
  explicit Vector(const std::vector<double>& parts) : Vector(parts[0], parts[1]) {}
  explicit operator double() const { return length(); }
  Vector& operator*=(double factor);
  friend Vector operator+(Vector a, Vector b) { return {a.x_ + b.x_, a.y_ + b.y_}; }
  friend double dot(Vector a, Vector b);
  bool operator==(const Vector&) const = default;

 private:
  double length() const { return std::hypot(x_, y_); }
  double x_, y_;
};
inline Vector& Vector::operator*=(double factor) { return *this = {x_ * factor, y_ * factor}; }
inline double dot(Vector a, Vector b) { return a.x_ * b.x_ + a.y_ * b.y_; }
struct Arrow : Vector {
  using Vector::Vector;
};
struct Counter {
  double& count;
  ~Counter() { count += 1; }
};
using Unnamed = struct {
  union {
    int whole;
    float part;
  };
  unsigned flag : 2;
};
/// Only its static members are used, so the others may be the host's.
class Solver {
 public:
  static constexpr double kStep = 0.25;
  static double stepped(double x) { return x + twice(kStep); }
  virtual ~Solver() = default;

 private:
  static double twice(double x);
  std::vector<double> state_;
};
inline double Solver::twice(double x) { return 2 * x; }
WEFFT_OPERATOR inline double classes(const At& /*at*/, double u) {
  Arrow arrow(u, 2);
  arrow *= 3;
  { const Counter counter{u}; }
  const Unnamed unnamed{{4}, 3};
  return static_cast<double>(arrow + Vector(1, u)) + dot(arrow, arrow) + (Vector(u, 1) == Vector(u, 1)) +
         unnamed.whole * unnamed.flag + Solver::stepped(Solver::kStep);
}

inline double halved(double x, double by = kSpare) { return x / by; }
constexpr auto kCubed = [](auto x) { return x * x * x; };
constexpr double operator""_dozen(unsigned long long count) { return 12.0 * count; }
inline int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
WEFFT_OPERATOR inline double statements(const At& at, double u) {
  const auto [row, column] = at.index;
  const auto shifted = [&](auto x) { return halved(x + u); };
  double sum = 0;
#pragma GCC unroll 2
  for (int i = 0; i < 4; ++i) sum += shifted(i);
  for (const double weight : kWeights) sum += weight * row;
  for (const int step : {1, 2, 4}) sum += step * u;
  double (*const chosen)(double) = column % 2 == 0 ? ::shadowed : with_c_linkage;
  return sum + kCubed(u) + 2_dozen + chosen(u) + factorial(column % 5);
}

WEFFT_OPERATOR inline double real_functions(const At& at, double u) {
  const double v = 0.5 + 0.25 * u;
  return std::acos(v) + std::acosh(1 + v) + std::asin(v) + std::asinh(v) + std::atan(v) + std::atanh(v) + std::cbrt(v) +
         std::ceil(u) + std::cos(u) + std::cosh(u) + std::erf(u) + std::erfc(v) + std::exp(u) + std::exp2(u) +
         std::expm1(u) + std::fabs(u) + std::floor(u) + std::lgamma(v) + std::log(v) + std::log10(v) + std::log1p(v) +
         std::log2(v) + std::nearbyint(u) + std::rint(u) + std::round(u) + std::sin(u) + std::sinh(u) + std::sqrt(v) +
         std::tan(u) + std::tanh(u) + std::tgamma(v) + std::trunc(3 * u) + std::atan2(u, v) + std::copysign(v, u) +
         std::fmax(u, 0) + std::fmin(u, 0) + std::fmod(u, v) + std::hypot(u, v) + std::hypot(u, v, 2.0) +
         std::pow(v, 3) + std::remainder(u, v) + std::fma(u, v, 2) + std::abs(u) + std::abs(at.index[1] - 3) +
         std::isnan(u) + std::isfinite(u) + std::isinf(HUGE_VAL * v) + std::signbit(u) + std::ldexp(u, 3) +
         std::lround(5 * u) + std::clamp(u, -0.5, 0.5) + sqrtf(4.0F) + fabs(u) + pow(v, 2) + std::min({u, v, 0.0});
}

WEFFT_OPERATOR inline double complex_functions(const At& /*at*/, double u) {
  using namespace std::complex_literals;
  std::complex z(u, 0.5);
  z *= 1.0 + 2.0i;
  z /= std::conj(z) - 3.0;
  z += std::polar(2.0, u) + std::exp(z) + std::log(z) + std::sqrt(-z) + std::pow(z, 3) + std::pow(2.0, z);
  z -= std::sin(z / 9.0) * std::cos(z / 9.0) + std::sinh(z / 9.0) / std::cosh(z / 9.0) + std::tanh(z) + std::tan(z);
  z.imag(z.imag() + std::arg(z));
  return std::real(z) + 2 * std::imag(z) + std::abs(z) + std::norm(z) + (z != 1.0 / z);
}

template <class T>
requires std::is_floating_point_v<T> T tiny() { return std::numeric_limits<T>::epsilon(); }
WEFFT_OPERATOR inline double utilities(const At& /*at*/, double u) {
  std::array values{u, 2 * u, 3.0};
  std::swap(values[0], values.back());
  std::array<std::conditional_t<std::is_same_v<size_t, std::uint64_t>, double, int>, 3> ones{};
  ones.fill(1.5);
  double sum = std::get<1>(values) + (values == ones) + (ones == std::array{1.5, 1.5, 1.5}) + ones.empty();
  for (std::size_t i = 0; i < values.size(); ++i) sum += (i + 1) * values[i] * ones[i];
  const auto [low, high] = std::pair(u, 4);
  return sum + low * high + tiny<float>() * 1e7 + tiny<double>() * 1e16 + std::numbers::pi +
         std::numeric_limits<std::int32_t>::max() * 1e-9 + (u < std::numeric_limits<double>::infinity());
}

struct Holder {
  static WEFFT_OPERATOR double member(const At& /*at*/, double u) { return u * kSpare; }
  std::string name;
};

template <int kShift, Side kSide, double (*kFunction)(double)>
WEFFT_OPERATOR double instance(const At& /*at*/, double u) {
  return kFunction(u + kShift) * static_cast<int>(kSide);
}

}  // namespace language
