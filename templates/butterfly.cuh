// Forward DFTs of a few points in registers, with every twiddle a literal.
//
// NVRTC copies a function's code at each level that inlines it, and unrolls loops only after that. So unrolled loops
// compile much faster than `for_constants`, which is kept for code that differs between its turns.
#pragma once

#include "templates/numbers.cuh"

namespace wefft::device {

template <int kValue>
struct Constant {
  static constexpr int value = kValue;
};

/// Calls `body(Constant<i>{})` for each `i` from `kBegin` to below `kEnd`.
template <int kBegin, int kEnd, class Body>
WEFFT_DEVICE void for_constants(Body body) {
  if constexpr (kBegin < kEnd) {
    body(Constant<kBegin>{});
    for_constants<kBegin + 1, kEnd>(body);
  }
}

/// Returns cos(2 pi turns / whole). The series only ever sees angles up to pi/4, where it is good to the last bit.
WEFFT_CONSTANT double cosine(int turns, int whole) {
  turns = (turns % whole + whole) % whole;
  if (2 * turns > whole) turns = whole - turns;
  if (4 * turns > whole) return -cosine(whole - 2 * turns, 2 * whole);
  const bool as_sine = 8 * turns > whole;
  const double angle = 1.5707963267948966 * (as_sine ? whole - 4 * turns : 4 * turns) / whole;
  double series = 1;
  for (int power = as_sine ? 23 : 22; power > 1; power -= 2)
    series = 1 - series * angle * angle / (power * (power - 1));
  return as_sine ? angle * series : series;
}

WEFFT_CONSTANT double sine(int turns, int whole) { return cosine(whole - 4 * turns, 4 * whole); }

/// Multiplies by exp(-2 pi i kTurns / kWhole), without arithmetic for quarter turns.
template <int kTurns, int kWhole, class Real>
WEFFT_DEVICE Complex<Real> rotate(Complex<Real> a) {
  if constexpr (kTurns == 0) {
    return a;
  } else if constexpr (4 * kTurns >= kWhole) {
    return times_minus_i(rotate<4 * kTurns - kWhole, 4 * kWhole>(a));
  } else if constexpr (8 * kTurns == kWhole) {
    constexpr Real kRoot = Real(cosine(1, 8));
    return (a + times_minus_i(a)) * kRoot;
  } else {
    constexpr Real kCosine = Real(cosine(kTurns, kWhole));
    constexpr Real kSine = Real(sine(kTurns, kWhole));
    return a * Complex<Real>{kCosine, -kSine};
  }
}

/// The factor that a DFT of this size splits off first; the size itself if it is prime.
WEFFT_CONSTANT int first_factor(int size) {
  if (size > 4 && size % 4 == 0) return 4;
  int factor = 2;
  while (factor < size && size % factor != 0) ++factor;
  return factor;
}

WEFFT_CONSTANT bool are_coprime(int a, int b) { return b == 0 ? a == 1 : are_coprime(b, a % b); }

/// The cosine and sine of each `turns / kWhole` of a full turn. They become literals once loops are unrolled.
template <int kWhole, class Real>
struct UnitCircle {
  Real cosines[kWhole] = {};
  Real sines[kWhole] = {};

  WEFFT_CONSTANT UnitCircle() {
    for (int turns = 0; turns < kWhole; ++turns) {
      cosines[turns] = Real(cosine(turns, kWhole));
      sines[turns] = Real(sine(turns, kWhole));
    }
  }
};

/// The DFT of an odd prime size, whose outputs k and kSize - k share their cosine and sine sums.
template <int kSize, class Real>
WEFFT_DEVICE void prime_butterfly(Complex<Real> (&v)[kSize]) {
  constexpr int kHalf = kSize / 2;
  const Complex<Real> first = v[0];
  Complex<Real> sums[kHalf];
  Complex<Real> differences[kHalf];
  WEFFT_UNROLL
  for (int n = 0; n < kHalf; ++n) {
    sums[n] = v[n + 1] + v[kSize - 1 - n];
    differences[n] = v[n + 1] - v[kSize - 1 - n];
    v[0] = v[0] + sums[n];
  }
  constexpr UnitCircle<kSize, Real> kCircle;
  WEFFT_UNROLL
  for (int k = 1; k <= kHalf; ++k) {
    Complex<Real> even = first + sums[0] * kCircle.cosines[k];
    Complex<Real> odd = differences[0] * kCircle.sines[k];
    WEFFT_UNROLL
    for (int n = 1; n < kHalf; ++n) {
      const int turns = k * (n + 1) % kSize;
      even = even + sums[n] * kCircle.cosines[turns];
      odd = odd + differences[n] * kCircle.sines[turns];
    }
    v[k] = even + times_minus_i(odd);
    v[kSize - k] = even - times_minus_i(odd);
  }
}

template <int kSize, class Real>
WEFFT_DEVICE void butterfly(Complex<Real> (&v)[kSize]) {
  constexpr int kOuter = first_factor(kSize);
  if constexpr (kSize == 2) {
    const Complex<Real> difference = v[0] - v[1];
    v[0] = v[0] + v[1];
    v[1] = difference;
  } else if constexpr (kOuter == kSize) {
    prime_butterfly(v);
  } else if constexpr (kSize > 1) {
    // Coprime factors need no twiddles between them, only other index maps (Good and Thomas).
    constexpr int kInner = kSize / kOuter;
    constexpr bool kCoprime = are_coprime(kOuter, kInner);
    Complex<Real> columns[kInner][kOuter];
    WEFFT_UNROLL
    for (int a = 0; a < kOuter; ++a) {
      Complex<Real> row[kInner];
      WEFFT_UNROLL
      for (int b = 0; b < kInner; ++b) row[b] = v[(a * (kCoprime ? kInner : 1) + b * kOuter) % kSize];
      butterfly(row);
      WEFFT_UNROLL
      for (int k = 0; k < kInner; ++k) columns[k][a] = row[k];
    }
    if constexpr (!kCoprime) {
      for_constants<1, kInner>([&](auto k) {
        for_constants<1, kOuter>([&](auto a) {
          constexpr int kTurns = decltype(k)::value * decltype(a)::value;
          columns[k.value][a.value] = rotate<kTurns, kSize>(columns[k.value][a.value]);
        });
      });
    }
    WEFFT_UNROLL
    for (int k = 0; k < kInner; ++k) butterfly(columns[k]);
    WEFFT_UNROLL
    for (int k = 0; k < kSize; ++k) v[k] = columns[k % kInner][kCoprime ? k % kOuter : k / kInner];
  }
}

}  // namespace wefft::device
