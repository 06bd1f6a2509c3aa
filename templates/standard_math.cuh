// <cmath>, <numbers> and <limits> for operators. NVRTC has C's functions built in, and the CPU back end links them.
#pragma once

#include "templates/standard_library.cuh"

#ifdef WEFFT_CPU_TWIN
#define WEFFT_OF_ONE(name)                  \
  extern "C" double name(double) noexcept;  \
  extern "C" float name##f(float) noexcept; \
  inline float name(float x) { return name##f(x); }
#define WEFFT_OF_TWO(name)                         \
  extern "C" double name(double, double) noexcept; \
  extern "C" float name##f(float, float) noexcept; \
  inline float name(float x, float y) { return name##f(x, y); }
extern "C" double fma(double, double, double) noexcept;
extern "C" float fmaf(float, float, float) noexcept;
inline float fma(float x, float y, float z) { return fmaf(x, y, z); }
extern "C" double ldexp(double, int) noexcept;
extern "C" float ldexpf(float, int) noexcept;
inline float ldexp(float x, int exponent) { return ldexpf(x, exponent); }
template <class T>
auto abs(T x) noexcept {
  return x <= 0 ? T(0) - x : +x;
}
#else
#define WEFFT_OF_ONE(name)
#define WEFFT_OF_TWO(name)
// HUGE_VAL, INFINITY and NAN have become these built-ins in an extracted operator, and NVRTC lacks them.
#define __builtin_huge_val() __builtin_bit_cast(double, 0x7ffULL << 52)
#define __builtin_huge_valf() __builtin_bit_cast(float, 0xffU << 23)
#define __builtin_inff() __builtin_huge_valf()
#define __builtin_nan(payload) __builtin_bit_cast(double, 0xfffULL << 51)
#define __builtin_nanf(payload) __builtin_bit_cast(float, 0x1ffU << 22)
#endif

namespace wefft::device {

template <class T>
concept Number = std::is_arithmetic_v<T> || __is_enum(T);

/// The type in which the functions of <cmath> compute, given those of their arguments.
template <class... T>
struct Promotion {
  using Type = double;
};
template <class... T>
requires(std::is_same_v<T, float>&&...) struct Promotion<T...> {
  using Type = float;
};
template <class... T>
using Promoted = typename Promotion<T...>::Type;

}  // namespace wefft::device

#define WEFFT_UNARY(name)                                      \
  WEFFT_OF_ONE(name)                                           \
  namespace std {                                              \
  template <wefft::device::Number T>                           \
  WEFFT_DEVICE wefft::device::Promoted<T> name(T x) {          \
    return ::name(static_cast<wefft::device::Promoted<T>>(x)); \
  }                                                            \
  }
#define WEFFT_BINARY(name)                                     \
  WEFFT_OF_TWO(name)                                           \
  namespace std {                                              \
  template <wefft::device::Number A, wefft::device::Number B>  \
  WEFFT_DEVICE wefft::device::Promoted<A, B> name(A x, B y) {  \
    using Real = wefft::device::Promoted<A, B>;                \
    return ::name(static_cast<Real>(x), static_cast<Real>(y)); \
  }                                                            \
  }

WEFFT_UNARY(acos);
WEFFT_UNARY(acosh);
WEFFT_UNARY(asin);
WEFFT_UNARY(asinh);
WEFFT_UNARY(atan);
WEFFT_UNARY(atanh);
WEFFT_UNARY(cbrt);
WEFFT_UNARY(ceil);
WEFFT_UNARY(cos);
WEFFT_UNARY(cosh);
WEFFT_UNARY(erf);
WEFFT_UNARY(erfc);
WEFFT_UNARY(exp);
WEFFT_UNARY(exp2);
WEFFT_UNARY(expm1);
WEFFT_UNARY(fabs);
WEFFT_UNARY(floor);
WEFFT_UNARY(lgamma);
WEFFT_UNARY(log);
WEFFT_UNARY(log10);
WEFFT_UNARY(log1p);
WEFFT_UNARY(log2);
WEFFT_UNARY(nearbyint);
WEFFT_UNARY(rint);
WEFFT_UNARY(round);
WEFFT_UNARY(sin);
WEFFT_UNARY(sinh);
WEFFT_UNARY(sqrt);
WEFFT_UNARY(tan);
WEFFT_UNARY(tanh);
WEFFT_UNARY(tgamma);
WEFFT_UNARY(trunc);
WEFFT_BINARY(atan2);
WEFFT_BINARY(copysign);
WEFFT_BINARY(fmax);
WEFFT_BINARY(fmin);
WEFFT_BINARY(fmod);
WEFFT_BINARY(hypot);
WEFFT_BINARY(pow);
WEFFT_BINARY(remainder);

#undef WEFFT_OF_ONE
#undef WEFFT_OF_TWO
#undef WEFFT_UNARY
#undef WEFFT_BINARY

namespace std {

template <class A, class B, class C>
WEFFT_DEVICE wefft::device::Promoted<A, B, C> fma(A x, B y, C z) {
  using Real = wefft::device::Promoted<A, B, C>;
  return ::fma(static_cast<Real>(x), static_cast<Real>(y), static_cast<Real>(z));
}
template <wefft::device::Number T>
WEFFT_DEVICE auto abs(T x) {
  if constexpr (T(0.5) > 0)
    return fabs(x);
  else
    return x < 0 ? -x : +x;
}
template <wefft::device::Number T>
WEFFT_DEVICE bool isnan(T x) {
  return x != x;
}
template <wefft::device::Number T>
WEFFT_DEVICE bool isfinite(T x) {
  return x - x == 0;
}
template <wefft::device::Number T>
WEFFT_DEVICE bool isinf(T x) {
  return !isnan(x) && !isfinite(x);
}
template <wefft::device::Number T>
WEFFT_DEVICE bool signbit(T x) {
  return copysign(1, x) < 0;
}
template <wefft::device::Number T>
WEFFT_DEVICE wefft::device::Promoted<T> ldexp(T x, int exponent) {
  return ::ldexp(static_cast<wefft::device::Promoted<T>>(x), exponent);
}
template <wefft::device::Number T>
WEFFT_DEVICE long lround(T x) {
  return static_cast<long>(round(x));
}
template <wefft::device::Number T>
WEFFT_DEVICE long long llround(T x) {
  return lround(x);
}
template <class A, class B, class C>
WEFFT_DEVICE wefft::device::Promoted<A, B, C> hypot(A x, B y, C z) {
  return hypot(hypot(static_cast<wefft::device::Promoted<A, B, C>>(x), y), z);
}

namespace numbers {
template <class T>
inline constexpr T pi_v = T(3.141592653589793);
template <class T>
inline constexpr T inv_pi_v = T(0.3183098861837907);
template <class T>
inline constexpr T inv_sqrtpi_v = T(0.5641895835477563);
template <class T>
inline constexpr T e_v = T(2.718281828459045);
template <class T>
inline constexpr T egamma_v = T(0.5772156649015329);
template <class T>
inline constexpr T ln2_v = T(0.6931471805599453);
template <class T>
inline constexpr T ln10_v = T(2.302585092994046);
template <class T>
inline constexpr T log2e_v = T(1.4426950408889634);
template <class T>
inline constexpr T log10e_v = T(0.4342944819032518);
template <class T>
inline constexpr T phi_v = T(1.618033988749895);
template <class T>
inline constexpr T inv_sqrt3_v = T(0.5773502691896257);
template <class T>
inline constexpr T sqrt2_v = T(1.4142135623730951);
template <class T>
inline constexpr T sqrt3_v = T(1.7320508075688772);
inline constexpr double pi = pi_v<double>, inv_pi = inv_pi_v<double>, inv_sqrtpi = inv_sqrtpi_v<double>;
inline constexpr double e = e_v<double>, egamma = egamma_v<double>, ln2 = ln2_v<double>;
inline constexpr double sqrt2 = sqrt2_v<double>, sqrt3 = sqrt3_v<double>, inv_sqrt3 = inv_sqrt3_v<double>;
inline constexpr double ln10 = ln10_v<double>, log2e = log2e_v<double>, log10e = log10e_v<double>, phi = phi_v<double>;
}  // namespace numbers

template <class T>
struct numeric_limits {
  static_assert(is_arithmetic_v<T>);
  static constexpr int digits = is_integral_v<T> ? (is_same_v<T, bool> ? 1 : 8 * sizeof(T) - is_signed_v<T>)
                                : sizeof(T) == 4 ? 24
                                                 : 53;

  static WEFFT_CONSTANT T max() { return by_type(~0ULL >> (64 - digits), 0x1.fffffep127, 0x1.fffffffffffffp1023); }
  static WEFFT_CONSTANT T min() { return by_type(is_signed_v<T> ? ~0ULL << digits % 64 : 0, 0x1p-126, 0x1p-1022); }
  static WEFFT_CONSTANT T lowest() { return is_integral_v<T> ? min() : T(-max()); }
  static WEFFT_CONSTANT T epsilon() { return by_type(0, 0x1p-23, 0x1p-52); }
  static WEFFT_CONSTANT T infinity() { return by_type(0, __builtin_huge_val(), __builtin_huge_val()); }
  static WEFFT_CONSTANT T quiet_NaN() { return by_type(0, __builtin_nan(""), __builtin_nan("")); }

 private:
  static WEFFT_CONSTANT T by_type(unsigned long long whole, double single, double twice) {
    return is_integral_v<T> ? T(whole) : T(sizeof(T) == 4 ? single : twice);
  }
};

}  // namespace std
