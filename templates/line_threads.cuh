// How a block's threads share its lines, and where those lie in shared memory.
#pragma once

#include "templates/indexing.cuh"
#include "templates/numbers.cuh"

namespace wefft::device {

template <class Tile>
class LineThreads {
 public:
  using Value = Vector<Complex<typename Tile::Real>, Tile::kWidth>;
  static constexpr int kAlong = Tile::kThreadsPerLine;
  static constexpr int kLanes = Tile::kLines / Tile::kWidth;
  /// The threads that store run across the lines and those that load along them, or the reverse.
  static constexpr bool kTurns = Tile::kContiguous != Tile::kStoresContiguous;

  /// The lines' part of shared memory starts `start` values in.
  WEFFT_DEVICE explicit LineThreads(Thread thread, int start = 0)
      : thread_(thread),
        start_(start),
        loading_(seat_of<Tile::kContiguous>(thread)),
        storing_(seat_of<Tile::kStoresContiguous>(thread)) {}

  WEFFT_DEVICE void barrier() const { thread_.barrier(); }
  /// A leg may need fewer threads than its block has.
  WEFFT_DEVICE bool has_line() const { return Tile::kThreads == kLanes * kAlong || thread_.index() < kLanes * kAlong; }

  /// The line, or group of `kWidth` lines, that this thread loads or stores.
  template <bool kStores>
  WEFFT_DEVICE int lane() const {
    return kStores ? storing_.lane : loading_.lane;
  }
  /// The thread's place among those of that line.
  template <bool kStores>
  WEFFT_DEVICE int along() const {
    return kAlong == 1 ? 0 : kStores ? storing_.along : loading_.along;
  }

  template <bool kStores>
  WEFFT_DEVICE Value& shared(int index) const {
    const int own = lane<kStores>();
    return thread_.template shared<Value>()[start_ + (Tile::kContiguous || kTurns ? own * Tile::kLinePoints + index
                                                                                  : index * kLanes + own)];
  }

  /// Calls `visit(round, number)` for this thread's share of `kCount` numbers, which a line's threads take in turns.
  template <bool kStores, int kCount, class Visit>
  WEFFT_DEVICE void in_turns(Visit visit) const {
    // A lone thread that keeps out of shared memory may as well work in vain, which spares a branch.
    if ((kAlong > 1 || Tile::kLinePoints > 0) && !has_line()) return;
    WEFFT_UNROLL
    for (int round = 0; round * kAlong < kCount; ++round) {
      const int first = round * kAlong;
      const bool is_full = first + kAlong <= kCount;
      const Along<int> number{first + along<kStores>(), first, (is_full ? first + kAlong : kCount) - 1};
      if (is_full || number.index < kCount) visit(round, number);
    }
  }

 private:
  struct Seat {
    int lane, along;
  };

  /// Neighbouring threads run along a contiguous line, and across strided ones.
  template <bool kContiguous>
  static WEFFT_DEVICE Seat seat_of(Thread thread) {
    const unsigned index = thread.index();
    return kContiguous ? Seat{int(index / kAlong), int(index % kAlong)}
                       : Seat{int(index % kLanes), int(index / kLanes)};
  }

  Thread thread_;
  int start_;
  // Found anew at each use, these would give the compiler's scheduler more to do between the loads.
  Seat loading_, storing_;
};

}  // namespace wefft::device
