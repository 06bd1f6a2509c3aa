// Copies or sums a list of boxes of any sizes and strides. Each block finds its box in a table.
#pragma once

#include "templates/indexing.cuh"
#include "templates/move_table.hpp"
#include "templates/numbers.cuh"

namespace wefft::device {

template <class Moves>
struct MovePieces {
  using Value = typename Moves::Value;
  using Index = typename Moves::Index;
  using Count = typename Moves::Count;
  static constexpr int kMostLanes = kMoveVectorBytes / sizeof(Value);

  /// `move_of_block` says where in `table` each block's move is, in units of an entry's alignment.
  using Arguments = typename Moves::Arguments;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    const unsigned long long place = load_constant(arguments.move_of_block + thread.block());
    const auto* move = reinterpret_cast<const MoveEntry*>(arguments.table + place * alignof(MoveEntry));
    const MoveEntry::Head head = load_constant(&move->head);
    const Block block{arguments, move, head, Moves::kSums ? int(head.sources) : 1,
                      Count(thread.block() - head.first_block) * (kMoveBlockBytes / int(sizeof(Value)))};

    // Only now are the caller's arrays known, and with them the widest access.
    unsigned long long misaligned = head.lanes * sizeof(Value);
    for (int piece = 0; piece <= block.sources; ++piece) misaligned |= arguments.arrays[block.head_of(piece).array];
    run_widest<kMostLanes>(block, unsigned(misaligned), thread);
  }

 private:
  struct Block {
    const Arguments& arguments;
    const MoveEntry* move;
    MoveEntry::Head head;
    int sources;
    Count first;

    /// Piece 0 is the target.
    WEFFT_DEVICE const PieceEntry* entry_of(int piece) const {
      return reinterpret_cast<const PieceEntry*>(move + 1) + piece;
    }
    WEFFT_DEVICE PieceEntry::Head head_of(int piece) const { return load_constant(&entry_of(piece)->head); }
  };

  struct Point {
    Index at[Moves::kDims];
    bool is_inside;
  };

  // Reads or writes `kLanes` neighbouring elements of a piece, with one instruction for each `Unit`.
  template <int kLanes, class Unit>
  class Access {
   public:
    using Values = Vector<Value, kLanes>;

    WEFFT_DEVICE Access(const Block& block, int piece) {
      const PieceEntry::Head head = block.head_of(piece);
      origin_ = block.arguments.arrays[head.array] + head.offset;
      is_narrow_ = head.is_narrow != 0;
      WEFFT_UNROLL
      for (int dim = 0; dim < Moves::kDims; ++dim) {
        strides_[dim] = Index(load_constant(block.entry_of(piece)->strides + dim));
      }
    }

    WEFFT_DEVICE Values read(const Point& point) const {
      if constexpr (Moves::kHasNarrowWire) {
        if (is_narrow_) return converted<Value>(load(address<Vector<Wire, kLanes>, Wire>(point)));
      }
      Units units;
      WEFFT_UNROLL
      for (int unit = 0; unit < kUnits; ++unit) units.lane[unit] = load(address<Unit, Value>(point) + unit);
      return same_bits<Values>(units);
    }

    WEFFT_DEVICE void write(const Point& point, const Values& values) const {
      if constexpr (Moves::kHasNarrowWire) {
        if (is_narrow_) return store(address<Vector<Wire, kLanes>, Wire>(point), converted<Wire>(values));
      }
      const auto units = same_bits<Units>(values);
      // Short rows fill only parts of cache lines, which are cheaper to write if L2 need not keep them.
      WEFFT_UNROLL
      for (int unit = 0; unit < kUnits; ++unit) {
        store<Reuse::none>(address<Unit, Value>(point) + unit, units.lane[unit]);
      }
    }

   private:
    using Wire = typename Moves::Wire;
    static constexpr int kUnits = int(sizeof(Values)) / int(sizeof(Unit));
    using Units = Vector<Unit, kUnits>;

    template <class Seen, class Element>
    WEFFT_DEVICE Seen* address(const Point& point) const {
      Index offset = 0;
      WEFFT_UNROLL
      for (int dim = 0; dim < Moves::kDims; ++dim) offset += point.at[dim] * strides_[dim];
      return reinterpret_cast<Seen*>(origin_ + static_cast<unsigned long long>(Count(offset)) * sizeof(Element));
    }

    template <class To, class From>
    static WEFFT_DEVICE Vector<To, kLanes> converted(const Vector<From, kLanes>& from) {
      Vector<To, kLanes> to;
      WEFFT_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) convert(from.lane[lane], to.lane[lane]);
      return to;
    }

    unsigned long long origin_;
    bool is_narrow_;
    Index strides_[Moves::kDims];
  };

  static WEFFT_DEVICE Point locate(const Block& block, Count item) {
    Point point;
    point.is_inside = item < Count(block.head.points);
    WEFFT_UNROLL
    for (int dim = 0; dim + 1 < Moves::kDims; ++dim) {
      const Radix radix = load_constant(block.move->radices + dim);
      const Count rest = sizeof(Count) == 4 ? Count(1ULL * item * radix.multiplier >> radix.shift) : item / radix.count;
      point.at[dim] = item - rest * Count(radix.count);
      item = rest;
    }
    point.at[Moves::kDims - 1] = item;
    return point;
  }

  template <int kLanes>
  static WEFFT_DEVICE void run_widest(const Block& block, unsigned misaligned, Thread thread) {
    if (misaligned % (kLanes * sizeof(Value)) == 0) return run_with<kLanes, Vector<Value, kLanes>>(block, thread);
    if constexpr (kLanes > 1) {
      run_widest<kLanes / 2>(block, misaligned, thread);
    } else if constexpr (sizeof(typename Moves::Part) < sizeof(Value)) {
      run_with<1, typename Moves::Part>(block, thread);
    }
  }

  template <int kLanes, class Unit>
  static WEFFT_DEVICE void run_with(const Block& block, Thread thread) {
    for (int pass = 0; pass < kMostLanes / kLanes; ++pass) {
      const Count first = block.first + (pass * kMoveRounds * kMoveThreads + thread.index()) * kLanes;
      if (first >= Count(block.head.points)) return;
      Point points[kMoveRounds];
      Vector<Value, kLanes> values[kMoveRounds];
      // All loads are issued before the first store, to keep enough bytes in flight.
      const Access<kLanes, Unit> source(block, 1);
      WEFFT_UNROLL
      for (int round = 0; round < kMoveRounds; ++round) {
        points[round] = locate(block, first + round * kMoveThreads * kLanes);
        if (points[round].is_inside) values[round] = source.read(points[round]);
      }
      if constexpr (Moves::kSums) {
        for (int piece = 2; piece <= block.sources; ++piece) add(Access<kLanes, Unit>(block, piece), points, values);
      }
      const Access<kLanes, Unit> target(block, 0);
      WEFFT_UNROLL
      for (int round = 0; round < kMoveRounds; ++round) {
        if (points[round].is_inside) target.write(points[round], values[round]);
      }
    }
  }

  template <int kLanes, class Unit>
  static WEFFT_DEVICE void add(const Access<kLanes, Unit>& source, const Point* points, Vector<Value, kLanes>* sums) {
    Vector<Value, kLanes> terms[kMoveRounds];
    WEFFT_UNROLL
    for (int round = 0; round < kMoveRounds; ++round) {
      if (points[round].is_inside) terms[round] = source.read(points[round]);
    }
    WEFFT_UNROLL
    for (int round = 0; round < kMoveRounds; ++round) {
      if (!points[round].is_inside) continue;
      WEFFT_UNROLL
      for (int lane = 0; lane < kLanes; ++lane)
        sums[round].lane[lane] = sums[round].lane[lane] + terms[round].lane[lane];
    }
  }
};

}  // namespace wefft::device
