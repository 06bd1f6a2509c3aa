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

/// Replaces the first of two real vector fields by their cross product. A component has `kPairs` pairs of points.
template <class Real, unsigned kPairs>
struct CrossProduct {
  struct Arguments {
    Complex<Real>* fields;
  };

  static WEFFT_DEVICE void run(const Arguments& a, Thread thread) {
    const unsigned pair = thread.block() * kBaselineThreads + thread.index();
    if (pair >= kPairs) return;
    Complex<Real> held[6];
    WEFFT_UNROLL
    for (unsigned field = 0; field < 6; ++field) held[field] = load(a.fields + field * kPairs + pair);
    WEFFT_UNROLL
    for (unsigned field = 0; field < 3; ++field) {
      const Complex<Real> u1 = held[(field + 1) % 3], u2 = held[(field + 2) % 3];
      const Complex<Real> w1 = held[3 + (field + 1) % 3], w2 = held[3 + (field + 2) % 3];
      store(a.fields + field * kPairs + pair,
            Complex<Real>{u1.re * w2.re - u2.re * w1.re, u1.im * w2.im - u2.im * w1.im});
    }
  }
};

}  // namespace wefft::device
