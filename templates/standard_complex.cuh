// <complex> for operators. Unlike the standard's, it mixes with numbers of any type, and treats infinity as any number.
#pragma once

#include "templates/standard_math.cuh"

namespace std {

template <class T>
class complex {
 public:
  using value_type = T;

  WEFFT_CONSTANT complex(T re = 0, T im = 0) : re_(re), im_(im) {}
  template <class Other>
  WEFFT_CONSTANT complex(const complex<Other>& other) : re_(T(other.real())), im_(T(other.imag())) {}

  WEFFT_CONSTANT T real() const { return re_; }
  WEFFT_CONSTANT T imag() const { return im_; }
  WEFFT_CONSTANT void real(T re) { re_ = re; }
  WEFFT_CONSTANT void imag(T im) { im_ = im; }

  template <class Other>
  WEFFT_CONSTANT complex& operator+=(const Other& other) {
    return *this = *this + other;
  }
  template <class Other>
  WEFFT_CONSTANT complex& operator-=(const Other& other) {
    return *this = *this - other;
  }
  template <class Other>
  WEFFT_CONSTANT complex& operator*=(const Other& other) {
    return *this = *this * other;
  }
  template <class Other>
  WEFFT_CONSTANT complex& operator/=(const Other& other) {
    return *this = *this / other;
  }

 private:
  T re_, im_;
};

template <class T>
WEFFT_CONSTANT T real(const complex<T>& z) {
  return z.real();
}
template <class T>
WEFFT_CONSTANT T imag(const complex<T>& z) {
  return z.imag();
}
template <class T>
WEFFT_CONSTANT T norm(const complex<T>& z) {
  return z.real() * z.real() + z.imag() * z.imag();
}
template <class T>
WEFFT_CONSTANT complex<T> conj(const complex<T>& z) {
  return {z.real(), -z.imag()};
}
// These four take real numbers, so that one operator can serve real fields and complex ones.
template <wefft::device::Number T>
WEFFT_CONSTANT wefft::device::Promoted<T> real(T x) {
  return x;
}
template <wefft::device::Number T>
WEFFT_CONSTANT wefft::device::Promoted<T> imag(T /*x*/) {
  return 0;
}
template <wefft::device::Number T>
WEFFT_CONSTANT wefft::device::Promoted<T> norm(T x) {
  return real(x) * real(x);
}
template <wefft::device::Number T>
WEFFT_CONSTANT complex<wefft::device::Promoted<T>> conj(T x) {
  return real(x);
}

template <class T>
WEFFT_CONSTANT complex<T> operator+(const complex<T>& z) {
  return z;
}
template <class T>
WEFFT_CONSTANT complex<T> operator-(const complex<T>& z) {
  return {-z.real(), -z.imag()};
}

template <class A, class B>
WEFFT_CONSTANT complex<wefft::device::Promoted<A, B>> operator+(const complex<A>& a, const complex<B>& b) {
  return {a.real() + b.real(), a.imag() + b.imag()};
}
template <class A, class B>
WEFFT_CONSTANT complex<wefft::device::Promoted<A, B>> operator-(const complex<A>& a, const complex<B>& b) {
  return {a.real() - b.real(), a.imag() - b.imag()};
}
template <class A, class B>
WEFFT_CONSTANT complex<wefft::device::Promoted<A, B>> operator*(const complex<A>& a, const complex<B>& b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}
template <class A, class B>
WEFFT_CONSTANT bool operator==(const complex<A>& a, const complex<B>& b) {
  return a.real() == b.real() && a.imag() == b.imag();
}

// A real number takes the complex one's precision.
template <class T, wefft::device::Number X>
WEFFT_CONSTANT complex<T> operator+(const complex<T>& z, X x) {
  return {z.real() + T(x), z.imag()};
}
template <class T, wefft::device::Number X>
WEFFT_CONSTANT complex<T> operator+(X x, const complex<T>& z) {
  return z + x;
}
template <class T, wefft::device::Number X>
WEFFT_CONSTANT complex<T> operator-(const complex<T>& z, X x) {
  return {z.real() - T(x), z.imag()};
}
template <class T, wefft::device::Number X>
WEFFT_CONSTANT complex<T> operator-(X x, const complex<T>& z) {
  return -z + x;
}
template <class T, wefft::device::Number X>
WEFFT_CONSTANT complex<T> operator*(const complex<T>& z, X x) {
  return {z.real() * T(x), z.imag() * T(x)};
}
template <class T, wefft::device::Number X>
WEFFT_CONSTANT complex<T> operator*(X x, const complex<T>& z) {
  return z * x;
}
template <class T, wefft::device::Number X>
WEFFT_CONSTANT complex<T> operator/(const complex<T>& z, X x) {
  return {z.real() / T(x), z.imag() / T(x)};
}
template <class T, wefft::device::Number X>
WEFFT_CONSTANT bool operator==(const complex<T>& z, X x) {
  return z.real() == T(x) && z.imag() == 0;
}

/// The divisor is scaled first, so that its norm can neither overflow nor vanish.
template <class A, class B>
WEFFT_CONSTANT auto operator/(const complex<A>& a, const complex<B>& b) {
  const B scale = 1 / max(max(b.real(), -b.real()), max(b.imag(), -b.imag()));
  const complex<B> unit = b * scale;
  return a * conj(unit) * (scale / norm(unit));
}
template <class T, wefft::device::Number X>
WEFFT_CONSTANT complex<T> operator/(X x, const complex<T>& z) {
  return complex<T>(T(x)) / z;
}

template <class T>
WEFFT_DEVICE T abs(const complex<T>& z) {
  return hypot(z.real(), z.imag());
}
template <class T>
WEFFT_DEVICE T arg(const complex<T>& z) {
  return atan2(z.imag(), z.real());
}
template <wefft::device::Number T>
WEFFT_DEVICE complex<T> polar(T radius, T angle = 0) {
  return {radius * cos(angle), radius * sin(angle)};
}
template <class T>
WEFFT_DEVICE complex<T> exp(const complex<T>& z) {
  return polar(exp(z.real()), z.imag());
}
template <class T>
WEFFT_DEVICE complex<T> log(const complex<T>& z) {
  return {log(abs(z)), arg(z)};
}
template <class T>
WEFFT_DEVICE complex<T> sqrt(const complex<T>& z) {
  if (z == 0) return {0, z.imag()};
  const T larger = sqrt(abs(z) / 2 + fabs(z.real()) / 2);
  const T smaller = z.imag() / (2 * larger);
  return z.real() >= 0 ? complex<T>(larger, smaller) : complex<T>(fabs(smaller), copysign(larger, z.imag()));
}
template <class T, class Exponent>
WEFFT_DEVICE complex<T> pow(const complex<T>& z, const Exponent& exponent) {
  return z == 0 ? complex<T>(exponent == 0 ? 1 : 0) : complex<T>(exp(log(z) * exponent));
}
/// An integer power is computed by squaring, so that a power of an imaginary number stays on an axis.
template <class T, integral Exponent>
WEFFT_DEVICE complex<T> pow(const complex<T>& z, const Exponent& exponent) {
  complex<T> power = 1;
  complex<T> square = z;
  for (Exponent rest = exponent; rest != 0; rest /= 2, square *= square) {
    if (rest % 2 != 0) power *= square;
  }
  return exponent >= Exponent(0) ? power : 1 / power;
}
template <wefft::device::Number X, class T>
WEFFT_DEVICE complex<T> pow(X x, const complex<T>& exponent) {
  return pow(complex<T>(T(x)), exponent);
}
template <class T>
WEFFT_DEVICE complex<T> cos(const complex<T>& z) {
  return {cos(z.real()) * cosh(z.imag()), -sin(z.real()) * sinh(z.imag())};
}
template <class T>
WEFFT_DEVICE complex<T> sin(const complex<T>& z) {
  return {sin(z.real()) * cosh(z.imag()), cos(z.real()) * sinh(z.imag())};
}
template <class T>
WEFFT_DEVICE complex<T> cosh(const complex<T>& z) {
  return cos(complex<T>(-z.imag(), z.real()));
}
template <class T>
WEFFT_DEVICE complex<T> sinh(const complex<T>& z) {
  return {sinh(z.real()) * cos(z.imag()), cosh(z.real()) * sin(z.imag())};
}
/// This starts from exp(-2 |x|), which cannot overflow as sinh and cosh would.
template <class T>
WEFFT_DEVICE complex<T> tanh(const complex<T>& z) {
  const T decay = exp(-2 * fabs(z.real()));
  const T gap = -expm1(-2 * fabs(z.real()));
  const T cosine = cos(z.imag());
  return complex<T>(copysign(gap * (1 + decay), z.real()), 4 * decay * sin(z.imag()) * cosine) /
         (gap * gap + 4 * decay * cosine * cosine);
}
template <class T>
WEFFT_DEVICE complex<T> tan(const complex<T>& z) {
  const complex<T> turned = tanh(complex<T>(-z.imag(), z.real()));
  return {turned.imag(), -turned.real()};
}

#ifdef WEFFT_CPU_TWIN
#pragma GCC system_header  // only system headers may define literals without an underscore
#endif
inline namespace literals {
inline namespace complex_literals {
WEFFT_CONSTANT complex<double> operator""i(long double im) { return {0, static_cast<double>(im)}; }
WEFFT_CONSTANT complex<double> operator""i(unsigned long long im) { return {0, static_cast<double>(im)}; }
WEFFT_CONSTANT complex<float> operator""if(long double im) { return {0, static_cast<float>(im)}; }
WEFFT_CONSTANT complex<float> operator""if(unsigned long long im) { return {0, static_cast<float>(im)}; }
}  // namespace complex_literals
}  // namespace literals

}  // namespace std
