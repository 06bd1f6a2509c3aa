// The table that drives a kernel of moves. The host writes it, in 8-byte words, and moves.cuh reads it.
#pragma once

namespace wefft::device {

constexpr int kMoveThreads = 256;
/// The vectors that a thread has in flight.
constexpr int kMoveRounds = 4;
constexpr int kMoveVectorBytes = 16;
/// A block moves this much of the caller's array, however wide its vectors turn out to be.
constexpr int kMoveBlockBytes = kMoveThreads * kMoveRounds * kMoveVectorBytes;
constexpr int kMostMoveDims = 7;

/// Below 2^31, `n / count` is `n * multiplier >> shift`.
struct alignas(16) Radix {
  unsigned long long count;
  unsigned multiplier;
  unsigned shift;
};

/// In the table, the `PieceEntry` of the move's target follows this, and then those of its sources.
struct MoveEntry {
  struct alignas(16) Head {
    unsigned long long points;
    unsigned first_block;
    unsigned sources : 24;
    /// The elements that one access may move, if the caller's arrays are aligned.
    unsigned lanes : 8;
  } head;
  /// The extents of the move's dimensions, from the fastest. The slowest needs none.
  Radix radices[kMostMoveDims - 1];
};

struct PieceEntry {
  struct alignas(16) Head {
    /// The bytes from the start of `array` to the piece.
    unsigned long long offset;
    /// An index into the kernel's `arrays`. Number 0 starts at address 0, and stands for all workspaces.
    unsigned array;
    unsigned is_narrow;
  } head;
  /// The strides count elements, and are in the order of the radices.
  long long strides[kMostMoveDims];
};

}  // namespace wefft::device
