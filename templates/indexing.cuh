// The index arithmetic that generated maps are written in.
#pragma once

#include "templates/device.cuh"

namespace wefft::device {

/// Indices from the corner of a kernel's box. Dimension 0 is the batch.
template <class Index, int kDims>
struct PointOf {
  Index at[kDims];
  /// Along a line, the range that the index has over the block's threads. Constants, once loops are unrolled.
  int first, last;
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

/// The same for an index from `first` to `last`. Where those share a block, it costs nothing at run time.
template <class Count, Count kLength, Count kParts>
WEFFT_DEVICE Count block_of(Count index, Count first, Count last) {
  const Count block = block_of<Count, kLength, kParts>(first);
  const Count last_block = block_of<Count, kLength, kParts>(last);
  return block == last_block ? block : block_of<Count, kLength, kParts>(index);
}

}  // namespace wefft::device
