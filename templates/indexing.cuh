// The index arithmetic that generated maps are written in.
#pragma once

#include "templates/device.cuh"

namespace wefft::device {

/// Indices from the corner of a kernel's box. Dimension 0 is the batch.
template <class Index, int kDims>
struct PointOf {
  Index at[kDims];
  /// The range that the index along a line has over the block's threads. It is constant once loops are unrolled.
  int first, last;
  /// The line in shared memory, for a transform beside operators or after another.
  void* held;
  /// For a transform before another: that one's memory, its line that takes output 0, and the index in that line.
  void* next_shared;
  unsigned next_line, next_index;
};

/// An index along a line, and its range over the threads. The range is constant once loops are unrolled, so most
/// tests of the index cost nothing.
template <class Position>
struct Along {
  Position index, first, last;

  WEFFT_DEVICE Along plus(Position shift) const { return {index + shift, first + shift, last + shift}; }
  WEFFT_DEVICE Along doubled() const { return {2 * index, 2 * first, 2 * last}; }
  WEFFT_DEVICE Along taken_from(Position total) const { return {total - index, total - last, total - first}; }
  WEFFT_DEVICE bool is_below(Position limit) const { return last < limit || (first < limit && index < limit); }
  WEFFT_DEVICE bool is(Position value) const { return first <= value && value <= last && index == value; }
};

/// Removes the fastest digit from a mixed-radix number.
template <class Count>
WEFFT_DEVICE Count take_digit(Count& number, Count radix) {
  const Count rest = number / radix;
  const Count digit = number - rest * radix;
  number = rest;
  return digit;
}

template <class Count>
WEFFT_CONSTANT Count ceil_div(Count a, Count b) {
  return (a + b - 1) / b;
}

/// The place of a butterfly's output after a radix step of Stockham's FFT, which follows steps of `kDone` points.
template <class Count, Count kDone, Count kOutputs>
WEFFT_DEVICE Count after_radix_step(Count butterfly, Count output) {
  return (butterfly / kDone * kOutputs + output) * kDone + butterfly % kDone;
}

/// The block that holds `index`, when the first `kLength % kParts` blocks hold one point more than the rest.
template <class Count, Count kLength, Count kParts>
WEFFT_DEVICE Count block_of(Count index) {
  constexpr Count kSmall = kLength / kParts;
  constexpr Count kLarge = kLength % kParts;
  if constexpr (kSmall == 0) {
    return index;
  } else if constexpr (kLarge == 0) {
    return index / kSmall;
  } else {
    return index < kLarge * (kSmall + 1) ? index / (kSmall + 1) : (index - kLarge) / kSmall;
  }
}

/// Finds the block of an index between `first` and `last`. Where those share a block, it costs nothing at run time.
template <class Count, Count kLength, Count kParts>
WEFFT_DEVICE Count block_of(Count index, Count first, Count last) {
  const Count block = block_of<Count, kLength, kParts>(first);
  const Count last_block = block_of<Count, kLength, kParts>(last);
  return block == last_block ? block : block_of<Count, kLength, kParts>(index);
}

/// Where a ring leaves the plane `index`. The planner's `Shuffle` explains the order.
template <class Count, Count kLength, Count kBlocks, Count kThickness>
WEFFT_DEVICE Count shuffled(Count index) {
  constexpr Count kSmall = kLength / kBlocks;
  constexpr Count kLarge = kLength % kBlocks;
  constexpr Count kInFullParts = kSmall / kThickness * kThickness;
  const Count block = block_of<Count, kLength, kBlocks>(index);
  const Count larger_before = block < kLarge ? block : kLarge;
  const Count own = index - block * kSmall - larger_before;
  const Count in_part = own % kThickness;
  const bool is_in_full_part = kInFullParts * kBlocks == kLength || own < kInFullParts;
  return (own - in_part) * kBlocks + in_part +
         (is_in_full_part ? block * kThickness : block * (kSmall - kInFullParts) + larger_before);
}

/// Runs a kernel's blocks from `first_block` round to it again, so that each rank begins with another peer.
template <class Kernel>
struct Rotated {
  using Arguments = typename Kernel::Arguments;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    thread.block_number += unsigned(arguments.first_block);
    if (thread.block_number >= thread.blocks()) thread.block_number -= thread.blocks();
    Kernel::run(arguments, thread);
  }
};

}  // namespace wefft::device
