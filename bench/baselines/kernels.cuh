// The kernels that a user of cuFFT writes around it, for the benchmarks' baselines.
#pragma once

#include "templates/numbers.cuh"

namespace wefft::device {

constexpr int kBaselineThreads = 256;
/// The elements that each thread moves.
constexpr int kBaselineRounds = 4;

/// A copy in vectors of 16 bytes, whose time is the yardstick for a sweep.
struct PlainCopy {
  struct alignas(16) Bytes {
    float words[4];
  };
  struct Arguments {
    Bytes* to;
    const Bytes* from;
    unsigned long long count;
  };

  static WEFFT_DEVICE void run(const Arguments& a, Thread thread) {
    const unsigned long long first = 1ULL * thread.block() * kBaselineThreads * kBaselineRounds + thread.index();
    Bytes held[kBaselineRounds];
    WEFFT_UNROLL
    for (int round = 0; round < kBaselineRounds; ++round) {
      if (first + round * kBaselineThreads < a.count) held[round] = load(a.from + first + round * kBaselineThreads);
    }
    WEFFT_UNROLL
    for (int round = 0; round < kBaselineRounds; ++round) {
      if (first + round * kBaselineThreads < a.count) store(a.to + first + round * kBaselineThreads, held[round]);
    }
  }
};

/// Copies between the half spectra of cubes of `kModes` and `kPadded` points a side. Nyquist modes become zero.
template <class Real, int kModes, int kPadded, bool kPads>
struct ResizeSpectrum {
  struct Arguments {
    Complex<Real>* to;
    const Complex<Real>* from;
  };
  static constexpr unsigned kToSide = kPads ? kPadded : kModes;
  static constexpr unsigned kFromSide = kPads ? kModes : kPadded;
  static constexpr unsigned kPoints = kToSide * kToSide * (kToSide / 2 + 1);

  static WEFFT_DEVICE void run(const Arguments& a, Thread thread) {
    const auto is_kept = [](unsigned index) { return index < kModes / 2 || index > kToSide - kModes / 2; };
    const auto source_of = [](unsigned index) { return index < kModes / 2 ? index : index + kFromSide - kToSide; };
    const unsigned first = thread.block() * kBaselineThreads * kBaselineRounds + thread.index();
    Complex<Real> held[kBaselineRounds] = {};
    WEFFT_UNROLL
    for (int round = 0; round < kBaselineRounds; ++round) {
      const unsigned point = first + round * kBaselineThreads;
      const unsigned z = point % (kToSide / 2 + 1);
      const unsigned y = point / (kToSide / 2 + 1) % kToSide;
      const unsigned x = point / (kToSide / 2 + 1) / kToSide;
      if (point < kPoints && z < kModes / 2 && is_kept(y) && is_kept(x)) {
        held[round] = load(a.from + (source_of(x) * kFromSide + source_of(y)) * (kFromSide / 2 + 1) + z);
      }
    }
    WEFFT_UNROLL
    for (int round = 0; round < kBaselineRounds; ++round) {
      if (first + round * kBaselineThreads < kPoints) store(a.to + first + round * kBaselineThreads, held[round]);
    }
  }
};

/// `to[band][i] = from[band][sources[i]]`, or zero for a negative source: a scatter with its zero fill, or a gather.
/// A thread reads its index once for several bands.
template <class Real>
struct PickByIndex {
  struct Arguments {
    Complex<Real>* to;
    const Complex<Real>* from;
    const int* sources;
    unsigned long long to_points, from_points, bands;
  };

  static WEFFT_DEVICE void run(const Arguments& a, Thread thread) {
    const unsigned blocks_per_band = unsigned((a.to_points + kBaselineThreads - 1) / kBaselineThreads);
    const unsigned point = thread.block() % blocks_per_band * kBaselineThreads + thread.index();
    const unsigned first_band = thread.block() / blocks_per_band * kBaselineRounds;
    if (point >= a.to_points) return;
    const int source = load_constant(a.sources + point);
    Complex<Real> held[kBaselineRounds] = {};
    WEFFT_UNROLL
    for (unsigned round = 0; round < kBaselineRounds; ++round) {
      if (source >= 0 && first_band + round < a.bands)
        held[round] = load(a.from + (first_band + round) * a.from_points + source);
    }
    WEFFT_UNROLL
    for (unsigned round = 0; round < kBaselineRounds; ++round) {
      if (first_band + round < a.bands) store(a.to + (first_band + round) * a.to_points + point, held[round]);
    }
  }
};

struct MultiplyArguments {
  void* bands;
  const void* factors;
  double scale;
};

/// Multiplies in place. Neighbouring blocks have the same points of different bands, so the factors come from L2.
template <class Real, class Factor, unsigned kPoints, unsigned kBands>
struct MultiplyBands {
  using Arguments = MultiplyArguments;

  static WEFFT_DEVICE void run(const Arguments& a, Thread thread) {
    auto* band = static_cast<Complex<Real>*>(a.bands) + 1ULL * (thread.block() % kBands) * kPoints;
    const unsigned first = thread.block() / kBands * kBaselineThreads * kBaselineRounds + thread.index();
    Complex<Real> held[kBaselineRounds] = {};
    WEFFT_UNROLL
    for (unsigned round = 0; round < kBaselineRounds; ++round) {
      const unsigned point = first + round * kBaselineThreads;
      if (point < kPoints)
        held[round] = load(band + point) * load_constant(static_cast<const Factor*>(a.factors) + point);
    }
    WEFFT_UNROLL
    for (unsigned round = 0; round < kBaselineRounds; ++round) {
      const unsigned point = first + round * kBaselineThreads;
      if (point < kPoints) store(band + point, held[round] * Real(a.scale));
    }
  }
};

struct CrossArguments {
  void* fields;
  /// The bits of a double that is not negative, which order as it does.
  unsigned long long* speed;
};

/// Replaces the first of two real vector fields by their cross product, and may find its largest |x| + |y| + |z|. A
/// component has `kPairs` pairs of points, in rows of `kRowPairs` of which the first `kUsedPairs` are no padding.
template <class Real, unsigned kPairs, unsigned kRowPairs = 0, unsigned kUsedPairs = 0>
struct CrossProduct {
  using Arguments = CrossArguments;

  static WEFFT_DEVICE void run(const Arguments& a, Thread thread) {
    const unsigned pair = thread.block() * kBaselineThreads + thread.index();
    if (pair >= kPairs) return;
    auto* fields = static_cast<Complex<Real>*>(a.fields);
    Complex<Real> held[6];
    WEFFT_UNROLL
    for (unsigned field = 0; field < 6; ++field) held[field] = load(fields + field * kPairs + pair);
    WEFFT_UNROLL
    for (unsigned field = 0; field < 3; ++field) {
      const Complex<Real> u1 = held[(field + 1) % 3], u2 = held[(field + 2) % 3];
      const Complex<Real> w1 = held[3 + (field + 1) % 3], w2 = held[3 + (field + 2) % 3];
      store(fields + field * kPairs + pair,
            Complex<Real>{u1.re * w2.re - u2.re * w1.re, u1.im * w2.im - u2.im * w1.im});
    }
#ifndef WEFFT_CPU_TWIN
    if constexpr (kRowPairs > 0) {
      const auto bits = same_bits<unsigned long long>(fmax(fabs(held[0].re) + fabs(held[1].re) + fabs(held[2].re),
                                                           fabs(held[0].im) + fabs(held[1].im) + fabs(held[2].im)));
      // Few points raise it, so few need an atomic.
      if (pair % kRowPairs < kUsedPairs && bits > load(a.speed)) atomicMax(a.speed, bits);
    }
#endif
  }
};

struct RungeKuttaArguments {
  /// The six padded spectra, whose first three hold the last product.
  void* padded;
  void *u, *trial, *next;
  double* speed;
  double reach, viscosity;
};

/// All that lies between two rounds of transforms in a Runge-Kutta step of Navier-Stokes: it truncates, projects,
/// advances, takes the curl and pads. Stage 0 only starts from `u`, and stage 4 only finishes it.
template <int kModes, int kSide, int kStage>
struct RungeKuttaStage {
  using Arguments = RungeKuttaArguments;
  using Number = Complex<double>;
  static constexpr unsigned kRow = kSide / 2 + 1, kPadded = kSide * kSide * kRow;
  static constexpr unsigned kKept = kModes * kModes * (kModes / 2 + 1);

  static WEFFT_DEVICE void run(const Arguments& a, Thread thread) {
    const unsigned point = thread.block() * kBaselineThreads + thread.index();
    if (point >= kPadded) return;
    if (kStage == 0 && point == 0) *a.speed = 0;
    const auto wavenumber = [](int index) { return 2 * index < kSide ? index : index - kSide; };
    const int x = wavenumber(point / kRow / kSide), y = wavenumber(point / kRow % kSide), z = point % kRow;
    const auto is_kept = [](int k) { return -kModes / 2 <= k && k < kModes / 2; };
    const bool is_nyquist = x == -kModes / 2 || y == -kModes / 2 || z == kModes / 2;
    Number* padded = static_cast<Number*>(a.padded) + point;
    const double k[3] = {double(x), double(y), double(z)};
    Number v[3] = {};
    if (is_kept(x) && is_kept(y) && z <= kModes / 2)
      advance(a, is_nyquist ? nullptr : padded,
              ((x + kModes) % kModes * kModes + (y + kModes) % kModes) * (kModes / 2 + 1) + z, k, v);
    WEFFT_UNROLL
    for (unsigned c = 0; c < 3 && kStage < 4; ++c) {
      const Number w = v[(c + 2) % 3] * k[(c + 1) % 3] - v[(c + 1) % 3] * k[(c + 2) % 3];
      store(padded + c * kPadded, is_nyquist ? Number{} : v[c]);
      store(padded + (3 + c) * kPadded, is_nyquist ? Number{} : Number{-w.im, w.re});
    }
  }

  /// Sets `v` to the velocity of the next stage.
  static WEFFT_DEVICE void advance(const Arguments& a, const Number* product, unsigned mode, const double* k,
                                   Number* v) {
    const auto at = [&](void* field, unsigned c) { return static_cast<Number*>(field) + c * kKept + mode; };
    Number force[3] = {}, trial[3] = {}, next[3] = {};
    WEFFT_UNROLL
    for (unsigned c = 0; c < 3; ++c) {
      if (kStage < 4) v[c] = load(at(a.u, c));
      if (kStage > 0 && product != nullptr) force[c] = load(product + c * kPadded) * (1.0 / kSide / kSide / kSide);
      trial[c] = kStage > 1 ? load(at(a.trial, c)) : v[c];
      next[c] = kStage > 1 ? load(at(a.next, c)) : v[c];
    }
    if (kStage == 0) return;
    const double k2 = k[0] * k[0] + k[1] * k[1] + k[2] * k[2], dt = a.reach / load(a.speed);
    const Number along_k = (force[0] * k[0] + force[1] * k[1] + force[2] * k[2]) * (k2 > 0 ? 1 / k2 : 0);
    WEFFT_UNROLL
    for (unsigned c = 0; c < 3; ++c) {
      const Number slope = force[c] - along_k * k[c] - trial[c] * (a.viscosity * k2);
      store(at(kStage == 4 ? a.u : a.next, c), next[c] + slope * (dt / (kStage == 1 || kStage == 4 ? 6 : 3)));
      if (kStage < 4) store(at(a.trial, c), v[c] = v[c] + slope * (dt / (kStage == 3 ? 1 : 2)));
    }
  }
};

/// Reads vectors of 16 bytes and stores nothing, unless the data is such that the compiler cannot rule it out.
struct PlainRead {
  using Arguments = PlainCopy::Arguments;

  static WEFFT_DEVICE void run(const Arguments& a, Thread thread) {
    const unsigned long long first = 1ULL * thread.block() * kBaselineThreads * kBaselineRounds + thread.index();
    float sum = 0;
    WEFFT_UNROLL
    for (int round = 0; round < kBaselineRounds; ++round) {
      const unsigned long long at = first + round * kBaselineThreads;
      for (float word : (at < a.count ? load(a.from + at) : PlainCopy::Bytes{}).words) sum += word;
    }
    if (sum == 0x1.234568p100F) a.to->words[0] = sum;
  }
};

}  // namespace wefft::device
