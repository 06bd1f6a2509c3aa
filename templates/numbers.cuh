// Complex numbers, short vectors, and conversions between elements.
#pragma once

#include "templates/device.cuh"

namespace wefft::device {

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re, im;
};

template <class Real>
WEFFT_DEVICE Complex<Real> operator+(Complex<Real> a, Complex<Real> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class Real>
WEFFT_DEVICE Complex<Real> operator-(Complex<Real> a, Complex<Real> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class Real>
WEFFT_DEVICE Complex<Real> operator-(Complex<Real> a) {
  return {-a.re, -a.im};
}
template <class Real>
WEFFT_DEVICE Complex<Real> operator*(Complex<Real> a, Complex<Real> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
template <class Real>
WEFFT_DEVICE Complex<Real> operator*(Complex<Real> a, Real factor) {
  return {a.re * factor, a.im * factor};
}
template <class Real>
WEFFT_DEVICE Complex<Real> conjugate(Complex<Real> a) {
  return {a.re, -a.im};
}
template <class Real>
WEFFT_DEVICE Complex<Real> times_minus_i(Complex<Real> a) {
  return {a.im, -a.re};
}

/// The terms are halved first, since their sum could overflow.
template <class Real>
WEFFT_DEVICE Complex<Real> mean(Complex<Real> a, Complex<Real> b) {
  return a * Real(0.5) + b * Real(0.5);
}

/// A real number gains a zero imaginary part, and a complex one loses its own.
template <class T>
WEFFT_DEVICE void convert(const T& from, T& to) {
  to = from;
}
template <class Real>
WEFFT_DEVICE void convert(const Real& from, Complex<Real>& to) {
  to = {from, 0};
}
template <class Real>
WEFFT_DEVICE void convert(const Complex<Real>& from, Real& to) {
  to = from.re;
}

template <class To, class From>
WEFFT_DEVICE Complex<To> converted_parts(const Complex<From>& from) {
  Complex<To> to;
  convert(from.re, to.re);
  convert(from.im, to.im);
  return to;
}

/// Elements that are neighbours in memory, and that one instruction moves.
template <class T, int kWidth>
struct alignas(sizeof(T) * kWidth) Vector {
  T lane[kWidth];
};

/// Applies `function` to each lane.
template <class T, int kWidth, class Function>
WEFFT_DEVICE Vector<T, kWidth> combine(const Vector<T, kWidth>& a, const Vector<T, kWidth>& b, Function function) {
  Vector<T, kWidth> result;
  WEFFT_UNROLL
  for (int lane = 0; lane < kWidth; ++lane) result.lane[lane] = function(a.lane[lane], b.lane[lane]);
  return result;
}

template <class T, int kWidth>
WEFFT_DEVICE Vector<T, kWidth> operator+(const Vector<T, kWidth>& a, const Vector<T, kWidth>& b) {
  return combine(a, b, [](T x, T y) { return x + y; });
}
template <class T, int kWidth>
WEFFT_DEVICE Vector<T, kWidth> operator-(const Vector<T, kWidth>& a, const Vector<T, kWidth>& b) {
  return combine(a, b, [](T x, T y) { return x - y; });
}
template <class T, int kWidth>
WEFFT_DEVICE Vector<T, kWidth> operator-(const Vector<T, kWidth>& a) {
  return combine(a, a, [](T x, T) { return -x; });
}
template <class T, int kWidth, class Factor>
WEFFT_DEVICE Vector<T, kWidth> operator*(const Vector<T, kWidth>& a, Factor factor) {
  return combine(a, a, [&](T x, T) { return x * factor; });
}
template <class T, int kWidth>
WEFFT_DEVICE Vector<T, kWidth> conjugate(const Vector<T, kWidth>& a) {
  return combine(a, a, [](T x, T) { return conjugate(x); });
}
template <class T, int kWidth>
WEFFT_DEVICE Vector<T, kWidth> times_minus_i(const Vector<T, kWidth>& a) {
  return combine(a, a, [](T x, T) { return times_minus_i(x); });
}
template <class T, int kWidth>
WEFFT_DEVICE Vector<T, kWidth> real_part(const Vector<T, kWidth>& a) {
  return combine(a, a, [](T x, T) { return T{x.re, 0}; });
}

/// Exchanges the real and imaginary parts. A forward DFT between two such swaps is a backward one.
template <class T, int kWidth>
WEFFT_DEVICE Vector<T, kWidth> swapped(const Vector<T, kWidth>& a) {
  return combine(a, a, [](T x, T) { return T{x.im, x.re}; });
}

/// Multiplies by a constant, unless that is 1. Elements that are only bits can therefore pass through it.
template <const auto& kFactor, class T>
WEFFT_DEVICE T scaled(const T& value) {
  if constexpr (kFactor == 1) {
    return value;
  } else {
    constexpr auto kValue = kFactor;  // device code can read the constant, but not refer to it
    return value * kValue;
  }
}

/// Whether a map leaves out a corner of its box. Kernels without operators stay within C++17, which has no `requires`.
template <class Sweep, class = void>
constexpr bool kSourceHasMissingCorner = false;
template <class Sweep>
constexpr bool kSourceHasMissingCorner<Sweep, decltype(void(&Sweep::is_missing_in_source))> = true;
template <class Sweep, class = void>
constexpr bool kTargetHasMissingCorner = false;
template <class Sweep>
constexpr bool kTargetHasMissingCorner<Sweep, decltype(void(&Sweep::is_missing_in_target))> = true;

/// Reads `Sweep::kWidth` neighbours at `point` through the sweep's load map, as `T`, and scales them.
template <class T, class Sweep>
WEFFT_DEVICE Vector<T, Sweep::kWidth> load_as(const typename Sweep::Arguments& arguments,
                                              const typename Sweep::Point& point) {
  if constexpr (kSourceHasMissingCorner<Sweep>) {
    if (Sweep::is_missing_in_source(arguments, point)) return {};
  }
  using Stored = Vector<typename Sweep::Source, Sweep::kWidth>;
  const Stored stored = load<Sweep::kLoadReuse>(reinterpret_cast<const Stored*>(Sweep::source(arguments, point)));
  Vector<T, Sweep::kWidth> values;
  WEFFT_UNROLL
  for (int lane = 0; lane < Sweep::kWidth; ++lane) convert(stored.lane[lane], values.lane[lane]);
  return scaled<Sweep::kLoadScale>(values);
}

/// Scales `values`, and writes them at `point` through the sweep's store map.
template <class Sweep, class T>
WEFFT_DEVICE void store_scaled(const typename Sweep::Arguments& arguments, const typename Sweep::Point& point,
                               const Vector<T, Sweep::kWidth>& values) {
  if constexpr (kTargetHasMissingCorner<Sweep>) {
    if (Sweep::is_missing_in_target(arguments, point)) return;
  }
  using Stored = Vector<typename Sweep::Target, Sweep::kWidth>;
  Stored stored;
  WEFFT_UNROLL
  for (int lane = 0; lane < Sweep::kWidth; ++lane)
    convert(scaled<Sweep::kStoreScale>(values.lane[lane]), stored.lane[lane]);
  store<Sweep::kStoreReuse>(reinterpret_cast<Stored*>(Sweep::target(arguments, point)), stored);
}

}  // namespace wefft::device
