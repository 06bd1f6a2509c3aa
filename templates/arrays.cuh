// Fills and checks arrays, for the tuner and the benchmarks. An element is a few words: reals, or pieces of its bits.
#pragma once

#include "templates/device.cuh"

namespace wefft::device {

constexpr int kArrayThreads = 256;
constexpr int kArrayDims = 7;

enum class Visit { fill, compare, project };

/// What each thread adds up.
struct BlockSums {
  /// A comparison's squared difference and squared reference. A projection has only the block's own squares.
  double error = 0;
  double squares = 0;
  /// The parts of a projection, and what rounding took from each.
  double projection[2] = {};
  double lost[2] = {};
};

/// One rank's block, and where its values are in the whole array. Rows run along the last dimension; strides are in
/// words.
struct BlockArguments {
  void* block;
  /// If both are null, the whole array is the random field.
  const void* whole;
  /// These are complex. A point's value is the product of one for each dimension, counted from `first_factors`.
  const double* factors;
  unsigned long long first_factors[kArrayDims];
  /// An element has 2^`word_shift` words.
  int word_shift;
  BlockSums* sums;
  double scale;
  unsigned long long threads;
  unsigned long long rows;
  unsigned long long whole_offset;
  unsigned long long extents[kArrayDims];
  unsigned long long strides[kArrayDims];
  unsigned long long whole_strides[kArrayDims];
};

/// Returns a number that is uniform in [-1, 1), and exact in either precision.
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

template <class Word>
WEFFT_DEVICE double whole_value(const BlockArguments& a, unsigned long long index) {
  if (a.whole) return static_cast<const Word*>(a.whole)[index];
  return sizeof(Word) == 2 ? int((random_field(index) + 1) * (1 << 15)) : random_field(index);
}

/// This is Kahan's summation. A plain sum of a million terms would lose more than the error that it is to measure.
WEFFT_DEVICE void add_to_projection(BlockSums& sums, int part, double term) {
  const double due = term + sums.lost[part];
  const double total = sums.projection[part] + due;
  sums.lost[part] = due - (total - sums.projection[part]);
  sums.projection[part] = total;
}

/// Fills, compares or projects a block. Each warp takes whole rows.
template <class Word, Visit kVisit>
struct VisitBlock {
  using Arguments = BlockArguments;
  static constexpr int kRow = kArrayDims - 1;

  /// `part` is the word's place in its element, and `index` that in the whole array.
  static WEFFT_DEVICE void visit(const Arguments& a, Word& word, int part, Factor product, unsigned long long index,
                                 BlockSums& sums) {
    if constexpr (kVisit == Visit::project) {
      add_to_projection(sums, 0, word * (part == 0 ? product.re : -product.im));
      add_to_projection(sums, 1, word * (part == 0 ? product.im : product.re));
      sums.squares += double(word) * word;
    } else {
      const double value = a.scale * (!a.factors ? whole_value<Word>(a, index) : part == 0 ? product.re : product.im);
      if constexpr (kVisit == Visit::fill) word = Word(value);
      sums.error += (word - value) * (word - value);
      sums.squares += value * value;
    }
  }

  static WEFFT_DEVICE void run(const Arguments& a, Thread thread) {
    const unsigned long long self = 1ULL * thread.block() * kArrayThreads + thread.index();
    BlockSums sums;
    for (unsigned long long row = self / 32; row < a.rows; row += a.threads / 32) {
      Word* own = static_cast<Word*>(a.block);
      unsigned long long start = a.whole_offset;
      unsigned long long rest = row;
      Factor factor;
      for (int dim = kRow - 1; dim >= 0; --dim) {
        own += rest % a.extents[dim] * a.strides[dim];
        start += rest % a.extents[dim] * a.whole_strides[dim];
        if (a.factors) factor = times_factor(factor, a, dim, rest % a.extents[dim]);
        rest /= a.extents[dim];
      }
      for (unsigned long long n = self % 32; n < a.extents[kRow] << a.word_shift; n += 32) {
        const unsigned long long point = n >> a.word_shift;
        const int part = int(n - (point << a.word_shift));
        visit(a, own[point * a.strides[kRow] + part], part, a.factors ? times_factor(factor, a, kRow, point) : factor,
              start + point * a.whole_strides[kRow] + part, sums);
      }
    }
    if constexpr (kVisit != Visit::fill) a.sums[self] = sums;
  }
};

}  // namespace wefft::device
