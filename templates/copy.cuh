// Kernels without a transform: pack, unpack, transpose, convert and scale, in any combination.
#pragma once

#include "templates/indexing.cuh"
#include "templates/numbers.cuh"

namespace wefft::device {

/// Copies between maps with the same fastest dimension. `Sweep::locate` numbers the vectors in the order of the stores.
template <class Sweep>
struct CopyRows {
  using Arguments = typename Sweep::Arguments;
  using Count = typename Sweep::Count;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    constexpr int kRounds = Sweep::kVectorsPerThread;
    const Count first = Count(thread.block()) * (Sweep::kThreads * kRounds) + thread.index();
    typename Sweep::Point points[kRounds] = {};
    bool inside[kRounds];
    Vector<typename Sweep::Loaded, Sweep::kWidth> values[kRounds];
    // All loads are issued before the first store, to keep enough bytes in flight.
    WEFFT_UNROLL
    for (int round = 0; round < kRounds; ++round) {
      inside[round] = Sweep::locate(arguments, first + round * Sweep::kThreads, points[round]);
      if (inside[round]) values[round] = load_as<typename Sweep::Loaded, Sweep>(arguments, points[round]);
    }
    WEFFT_UNROLL
    for (int round = 0; round < kRounds; ++round) {
      if (inside[round]) store_scaled<Sweep>(arguments, points[round], values[round]);
    }
  }
};

/// Copies between maps whose fastest dimensions differ. A block transposes a square in shared memory, so both coalesce.
template <class Sweep>
struct CopyTransposed {
  using Arguments = typename Sweep::Arguments;
  using Element = typename Sweep::Loaded;
  static constexpr int kSide = Sweep::kTileSide;
  static constexpr int kWidth = Sweep::kWidth;
  static constexpr int kRowThreads = kSide / kWidth;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    typename Sweep::Point corner = {};
    Sweep::locate(arguments, thread.block(), corner);
    Element* tile = thread.shared<Element>();
    // Visits the tile with neighbouring threads along the loaded rows, or else along the stored ones.
    const auto for_each_vector = [&](bool loading, auto visit) {
      WEFFT_UNROLL
      for (int first_row = 0; first_row < kSide; first_row += Sweep::kThreads / kRowThreads) {
        const int along = thread.index() % kRowThreads * kWidth;
        const int across = first_row + thread.index() / kRowThreads;
        const int i = loading ? along : across;
        const int j = loading ? across : along;
        typename Sweep::Point point = corner;
        point.at[Sweep::kLoadedDim] += i;
        point.at[Sweep::kStoredDim] += j;
        if (Sweep::contains(arguments, point)) visit(point, tile + j * (kSide + 1) + i);
      }
    };
    for_each_vector(true, [&](const auto& point, Element* slots) {
      const Vector<Element, kWidth> loaded = load_as<Element, Sweep>(arguments, point);
      for (int lane = 0; lane < kWidth; ++lane) slots[lane] = loaded.lane[lane];
    });
    thread.barrier();
    for_each_vector(false, [&](const auto& point, const Element* slots) {
      Vector<Element, kWidth> turned;
      for (int lane = 0; lane < kWidth; ++lane) turned.lane[lane] = slots[lane * (kSide + 1)];
      store_scaled<Sweep>(arguments, point, turned);
    });
  }
};

}  // namespace wefft::device
