// What a benchmark or a tuner does around a transform. Arrays are seen as reals, so complex rows are twice as long.
#pragma once

#include "templates/device.cuh"

namespace wefft::device {

constexpr int kArrayThreads = 256;
constexpr int kArrayDims = 7;

/// One rank's block, and where its values are in the whole array.
struct BlockArguments {
  void* block;
  /// If both are null, the whole array is the random field.
  const void* whole;
  /// Complex numbers. A point's value is the product of one for each dimension, counted from `first_factors`.
  const double* factors;
  unsigned long long first_factors[kArrayDims];
  bool is_complex;
  /// Two for each thread: the squared difference, and the squared reference.
  double* sums;
  double scale;
  unsigned long long threads;
  unsigned long long rows;
  unsigned long long whole_offset;
  unsigned long long extents[kArrayDims];
  unsigned long long strides[kArrayDims];
  unsigned long long whole_strides[kArrayDims];
};

/// Uniform in [-1, 1), and exact in either precision.
WEFFT_DEVICE double random_field(unsigned long long index) {
  unsigned long long bits = (index + 1) * 0xd1342543de82ef95;
  bits = (bits ^ (bits >> 32)) * 0xaf251af3b0f025b5;
  return double((bits ^ (bits >> 29)) * 0xd1342543de82ef95 >> 40) / (1 << 23) - 1;
}

struct Factor {
  double re = 1;
  double im = 0;
};

WEFFT_DEVICE Factor times_factor(Factor z, const BlockArguments& a, int dim, unsigned long long index) {
  const double* w = a.factors + 2 * (a.first_factors[dim] + index);
  return {z.re * w[0] - z.im * w[1], z.re * w[1] + z.im * w[0]};
}

/// The real number `n` of a row that starts at `start` in the whole array.
template <class Real>
WEFFT_DEVICE double whole_value(const BlockArguments& a, unsigned long long start, Factor row, unsigned long long n) {
  if (!a.factors) return a.whole ? static_cast<const Real*>(a.whole)[start + n] : random_field(start + n);
  const Factor value = times_factor(row, a, kArrayDims - 1, a.is_complex ? n / 2 : n);
  return a.is_complex && n % 2 == 1 ? value.im : value.re;
}

/// Each group of 32 threads takes rows along the last dimension.
template <class Real, bool kCompares>
struct VisitBlock {
  using Arguments = BlockArguments;

  static WEFFT_DEVICE void run(const Arguments& a, Thread thread) {
    const unsigned long long self = 1ULL * thread.block() * kArrayThreads + thread.index();
    double error = 0;
    double norm = 0;
    for (unsigned long long row = self / 32; row < a.rows; row += a.threads / 32) {
      Real* own = static_cast<Real*>(a.block);
      unsigned long long start = a.whole_offset;
      unsigned long long rest = row;
      Factor factor;
      for (int dim = kArrayDims - 2; dim >= 0; --dim) {
        own += rest % a.extents[dim] * a.strides[dim];
        start += rest % a.extents[dim] * a.whole_strides[dim];
        if (a.factors) factor = times_factor(factor, a, dim, rest % a.extents[dim]);
        rest /= a.extents[dim];
      }
      for (unsigned long long n = self % 32; n < a.extents[kArrayDims - 1]; n += 32) {
        const double value = a.scale * whole_value<Real>(a, start, factor, n);
        if constexpr (kCompares) {
          error += (own[n] - value) * (own[n] - value);
          norm += value * value;
        } else {
          own[n] = Real(value);
        }
      }
    }
    if constexpr (kCompares) {
      a.sums[2 * self] = error;
      a.sums[2 * self + 1] = norm;
    }
  }
};

/// The yardstick for a pass: each thread moves four vectors of 16 bytes.
struct PlainCopy {
  struct alignas(16) Bytes {
    float words[4];
  };
  struct Arguments {
    Bytes* to;
    const Bytes* from;
    unsigned long long count;
  };
  static constexpr int kRounds = 4;

  static WEFFT_DEVICE void run(const Arguments& a, Thread thread) {
    const unsigned long long first = 1ULL * thread.block() * kArrayThreads * kRounds + thread.index();
    Bytes held[kRounds];
    WEFFT_UNROLL
    for (int round = 0; round < kRounds; ++round) {
      if (first + round * kArrayThreads < a.count) held[round] = load(a.from + first + round * kArrayThreads);
    }
    WEFFT_UNROLL
    for (int round = 0; round < kRounds; ++round) {
      if (first + round * kArrayThreads < a.count) store(a.to + first + round * kArrayThreads, held[round]);
    }
  }
};

}  // namespace wefft::device
