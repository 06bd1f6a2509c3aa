// The arguments of the kernels in guard.cuh, which the host writes.
#pragma once

namespace wefft::device {

/// A guard is one block, since each block would have to read the alarm, and reads of the host's memory queue up.
constexpr int kGuardThreads = 512;
constexpr int kMostGuardedDims = 7;
/// There is room for the target and for each port.
constexpr int kMostGuardedArrays = 65;
/// Stamps lie this many words apart, so that each is aligned as a message.
constexpr int kStampPitch = 4;

/// A box in one of the caller's arrays. All counts are of 2-byte words, of which every element has a whole number.
struct GuardedBox {
  long long array;
  long long offset;
  /// The array ends here, which for a folded half spectrum is inside its box.
  long long end;
  /// The box is so many dense runs, which `extents` and `strides` number.
  long long run_words;
  long long runs;
  long long extents[kMostGuardedDims];
  long long strides[kMostGuardedDims];
};

/// `alarm` and `executions` are in the host's memory.
struct SpoilArguments {
  const volatile unsigned* alarm;
  volatile long long* executions;
  /// The GPU's own copy of `executions`.
  long long* counted;
  const GuardedBox* boxes;
  long long box_count;
  unsigned short* arrays[kMostGuardedArrays];
};

/// All but `received` is in the host's memory.
struct StampArguments {
  const volatile unsigned* released;
  /// After a mismatch, the upper half has the sender's number, counted from 1, and the lower half its stamp.
  volatile unsigned long long* mismatch;
  const unsigned* received;
  unsigned senders;
  unsigned stamp;
};

}  // namespace wefft::device
