// The narrow formats of exchanges and of the caller's arrays. Each rounds to nearest, and keeps what is not finite from
// becoming so.
#pragma once

#include "templates/numbers.cuh"

namespace wefft::device {

/// The upper half of an f32.
struct Bf16 {
  unsigned short bits;

  template <class Real>
  static WEFFT_DEVICE Bf16 from(Real value) {
    const auto single = same_bits<unsigned>(float(value));
    if (value != value) return {0x7fc0};
    return {static_cast<unsigned short>((single + 0x7fff + (single >> 16 & 1)) >> 16)};
  }
  WEFFT_DEVICE float value() const { return same_bits<float>(unsigned(bits) << 16); }
};

/// IEEE's half precision.
struct F16 {
  unsigned short bits;
};

WEFFT_DEVICE void narrow(float from, F16& to) { to.bits = to_f16(from); }
WEFFT_DEVICE void widen(F16 from, float& to) { to = from_f16(from.bits); }

template <class Real>
WEFFT_DEVICE void narrow(Real from, float& to) {
  to = float(from);
}
template <class Real>
WEFFT_DEVICE void narrow(Real from, Bf16& to) {
  to = Bf16::from(from);
}
template <class Real, class Part>
WEFFT_DEVICE void narrow_parts(Complex<Real> from, Complex<Part>& to) {
  narrow(from.re, to.re);
  narrow(from.im, to.im);
}
template <class Real>
WEFFT_DEVICE void narrow(Complex<Real> from, Complex<float>& to) {
  narrow_parts(from, to);
}
template <class Real>
WEFFT_DEVICE void narrow(Complex<Real> from, Complex<Bf16>& to) {
  narrow_parts(from, to);
}

template <class Real>
WEFFT_DEVICE void widen(float from, Real& to) {
  to = from;
}
template <class Real>
WEFFT_DEVICE void widen(Bf16 from, Real& to) {
  to = from.value();
}
template <class Part, class Real>
WEFFT_DEVICE void widen(Complex<Part> from, Complex<Real>& to) {
  widen(from.re, to.re);
  widen(from.im, to.im);
}

/// Block floating point, with a complex number as the block: two signed 12-bit integers, in units of 4^(scale - 132).
/// Such a block is in one thread and one message whatever the layout, and no value can spoil another's scale.
struct ScaledPair {
  static constexpr int kBias = 132;
  static constexpr int kNotFinite = 255;
  static constexpr int kLargest = 2047;

  /// From the top, the bits hold the scale, the real part and the imaginary part.
  unsigned bits;

  static WEFFT_DEVICE double power_of_four(int exponent) {
    return same_bits<double>(static_cast<unsigned long long>(1023 + 2 * exponent) << 52);
  }
  static WEFFT_DEVICE int binary_exponent(double value) {
    return int(same_bits<unsigned long long>(value) >> 52 & 0x7ff) - 1023;
  }

  static WEFFT_DEVICE ScaledPair from(double re, double im) {
    const int exponent = binary_exponent(re) > binary_exponent(im) ? binary_exponent(re) : binary_exponent(im);
    // The larger part comes to lie between 2^9 and 2^11.
    const int needed = ((exponent - 9) >> 1) + kBias;
    if (needed >= kNotFinite) return {unsigned(kNotFinite) << 24};
    const int scale = needed < 0 ? 0 : needed;
    const auto units = [&](double part) {
      const int whole = round_to_int(part * power_of_four(kBias - scale));
      return unsigned(whole > kLargest ? kLargest : whole) & 0xfff;
    };
    return {unsigned(scale) << 24 | units(re) << 12 | units(im)};
  }

  template <class Real>
  WEFFT_DEVICE Complex<Real> value() const {
    const int scale = int(bits >> 24);
    const double unit = scale == kNotFinite ? same_bits<double>(0x7ff8ULL << 48) : power_of_four(scale - kBias);
    return {Real((int(bits << 8) >> 20) * unit), Real((int(bits << 20) >> 20) * unit)};
  }
};

template <class Real>
WEFFT_DEVICE void narrow(Complex<Real> from, ScaledPair& to) {
  to = ScaledPair::from(from.re, from.im);
}
template <class Real>
WEFFT_DEVICE void narrow(Real from, ScaledPair& to) {
  to = ScaledPair::from(from, 0);
}
template <class Real>
WEFFT_DEVICE void widen(ScaledPair from, Complex<Real>& to) {
  to = from.value<Real>();
}
template <class Real>
WEFFT_DEVICE void widen(ScaledPair from, Real& to) {
  to = from.value<Real>().re;
}

/// An element that computes as `Value` and is stored as `Bits`.
template <class Value, class Bits>
struct Narrow {
  Bits bits;
};

template <class Value, class Bits, class To>
WEFFT_DEVICE void convert(const Narrow<Value, Bits>& from, To& to) {
  Value value;
  widen(from.bits, value);
  convert(value, to);
}

template <class From, class Value, class Bits>
WEFFT_DEVICE void convert(const From& from, Narrow<Value, Bits>& to) {
  Value value;
  convert(from, value);
  narrow(value, to.bits);
}

}  // namespace wefft::device
