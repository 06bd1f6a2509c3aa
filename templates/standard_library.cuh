// The part of the standard library that operators may use. NVRTC has none, and the CPU back end must have no more.
//
// codegen/extract/ accepts the names that are here, and docs/pipelines.md lists them.
#pragma once

#include "templates/device.cuh"

#ifdef WEFFT_HOST_TWIN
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
inline int abs(int x) noexcept { return x < 0 ? -x : x; }
using size_t = decltype(sizeof 0);
using ptrdiff_t = long;
#else
#define WEFFT_OF_ONE(name)
#define WEFFT_OF_TWO(name)
#endif

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;

namespace wefft::device {

template <class A, class B>
inline constexpr bool kIsSame = false;
template <class A>
inline constexpr bool kIsSame<A, A> = true;

template <class T>
concept Number = requires(T value) {
  value * 1.0;
}
&&!__is_class(T);

/// What the functions of <cmath> compute in.
template <class... T>
struct Promotion {
  using Type = double;
};
template <class... T>
requires(kIsSame<T, float>&&...) struct Promotion<T...> {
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

// clang-format off
WEFFT_UNARY(acos) WEFFT_UNARY(acosh) WEFFT_UNARY(asin) WEFFT_UNARY(asinh) WEFFT_UNARY(atan) WEFFT_UNARY(atanh)
WEFFT_UNARY(cbrt) WEFFT_UNARY(ceil) WEFFT_UNARY(cos) WEFFT_UNARY(cosh) WEFFT_UNARY(erf) WEFFT_UNARY(erfc)
WEFFT_UNARY(exp) WEFFT_UNARY(exp2) WEFFT_UNARY(expm1) WEFFT_UNARY(fabs) WEFFT_UNARY(floor) WEFFT_UNARY(lgamma)
WEFFT_UNARY(log) WEFFT_UNARY(log10) WEFFT_UNARY(log1p) WEFFT_UNARY(log2) WEFFT_UNARY(nearbyint) WEFFT_UNARY(rint)
WEFFT_UNARY(round) WEFFT_UNARY(sin) WEFFT_UNARY(sinh) WEFFT_UNARY(sqrt) WEFFT_UNARY(tan) WEFFT_UNARY(tanh)
WEFFT_UNARY(tgamma) WEFFT_UNARY(trunc)
WEFFT_BINARY(atan2) WEFFT_BINARY(copysign) WEFFT_BINARY(fmax) WEFFT_BINARY(fmin) WEFFT_BINARY(fmod)
WEFFT_BINARY(hypot) WEFFT_BINARY(pow) WEFFT_BINARY(remainder)
// clang-format on

#undef WEFFT_OF_ONE
#undef WEFFT_OF_TWO
#undef WEFFT_UNARY
#undef WEFFT_BINARY

                                namespace std {

  using ::int16_t;
  using ::int32_t;
  using ::int64_t;
  using ::int8_t;
  using ::ptrdiff_t;
  using ::size_t;
  using ::uint16_t;
  using ::uint32_t;
  using ::uint64_t;
  using ::uint8_t;

  template <class A, class B>
  inline constexpr bool is_same_v = wefft::device::kIsSame<A, B>;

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
  template <class T>
  WEFFT_CONSTANT const T& min(const T& a, const T& b) {
    return b < a ? b : a;
  }
  template <class T>
  WEFFT_CONSTANT const T& max(const T& a, const T& b) {
    return a < b ? b : a;
  }
  template <class T>
  WEFFT_CONSTANT const T& clamp(const T& x, const T& lowest, const T& highest) {
    return min(max(x, lowest), highest);
  }
  template <class T>
  WEFFT_CONSTANT void swap(T & a, T & b) {
    const T kept = a;
    a = b;
    b = kept;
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
  inline constexpr T sqrt2_v = T(1.4142135623730951);
  template <class T>
  inline constexpr T sqrt3_v = T(1.7320508075688772);
  inline constexpr double pi = pi_v<double>, inv_pi = inv_pi_v<double>, inv_sqrtpi = inv_sqrtpi_v<double>;
  inline constexpr double e = e_v<double>, egamma = egamma_v<double>, ln2 = ln2_v<double>;
  inline constexpr double sqrt2 = sqrt2_v<double>, sqrt3 = sqrt3_v<double>;
  }  // namespace numbers

  template <class T, size_t kSize>
  struct array {
    using value_type = T;

    T items[kSize > 0 ? kSize : 1];

    WEFFT_CONSTANT T& operator[](size_t index) { return items[index]; }
    WEFFT_CONSTANT const T& operator[](size_t index) const { return items[index]; }
    WEFFT_CONSTANT size_t size() const { return kSize; }
    WEFFT_CONSTANT T* data() { return items; }
    WEFFT_CONSTANT const T* data() const { return items; }
    WEFFT_CONSTANT T* begin() { return items; }
    WEFFT_CONSTANT const T* begin() const { return items; }
    WEFFT_CONSTANT T* end() { return items + kSize; }
    WEFFT_CONSTANT const T* end() const { return items + kSize; }
    WEFFT_CONSTANT T& front() { return items[0]; }
    WEFFT_CONSTANT const T& front() const { return items[0]; }
    WEFFT_CONSTANT T& back() { return items[kSize - 1]; }
    WEFFT_CONSTANT const T& back() const { return items[kSize - 1]; }
    WEFFT_CONSTANT void fill(const T& value) {
      for (T& item : *this) item = value;
    }

    /// With `tuple_size` and `tuple_element`, for structured bindings.
    template <size_t kIndex>
    WEFFT_CONSTANT T& get() {
      return items[kIndex];
    }
    template <size_t kIndex>
    WEFFT_CONSTANT const T& get() const {
      return items[kIndex];
    }
  };
  template <class T, class... Others>
  array(T, Others...) -> array<T, 1 + sizeof...(Others)>;

  template <class>
  struct tuple_size;
  template <class T, size_t kSize>
  struct tuple_size<array<T, kSize>> {
    static constexpr size_t value = kSize;
  };
  template <class T, size_t kSize>
  struct tuple_size<const array<T, kSize>> : tuple_size<array<T, kSize>> {};

  template <size_t, class>
  struct tuple_element;
  template <size_t kIndex, class T, size_t kSize>
  struct tuple_element<kIndex, array<T, kSize>> {
    using type = T;
  };
  template <size_t kIndex, class T, size_t kSize>
  struct tuple_element<kIndex, const array<T, kSize>> {
    using type = const T;
  };

}  // namespace std
