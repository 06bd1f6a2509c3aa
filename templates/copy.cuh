// Kernels without a transform: pack, unpack, transpose, convert and scale, in any combination.
#pragma once

#include "templates/indexing.cuh"
#include "templates/numbers.cuh"

namespace wefft::device {

/// Copies the vector at each `point` for which `locate(round, point)` is true.
template <class Sweep, int kRounds, class Locate>
WEFFT_DEVICE void copy_vectors(const typename Sweep::Arguments& arguments, Locate locate) {
  typename Sweep::Point points[kRounds] = {};
  bool inside[kRounds];
  Vector<typename Sweep::Loaded, Sweep::kWidth> values[kRounds];
  // All loads are issued before the first store, to keep enough bytes in flight.
  WEFFT_UNROLL
  for (int round = 0; round < kRounds; ++round) {
    inside[round] = locate(round, points[round]);
    if (inside[round]) values[round] = load_as<typename Sweep::Loaded, Sweep>(arguments, points[round]);
  }
  WEFFT_UNROLL
  for (int round = 0; round < kRounds; ++round) {
    if (inside[round]) store_scaled<Sweep>(arguments, points[round], values[round]);
  }
}

/// For maps that agree on the fastest dimension. `Sweep::locate` numbers the vectors in the order they are stored.
template <class Sweep>
struct CopyRows {
  using Arguments = typename Sweep::Arguments;
  using Count = typename Sweep::Count;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    const Count first = Count(thread.block()) * (Sweep::kThreads * Sweep::kVectorsPerThread) + thread.index();
    copy_vectors<Sweep, Sweep::kVectorsPerThread>(arguments, [&](int round, auto& point) {
      return Sweep::locate(arguments, first + round * Sweep::kThreads, point);
    });
  }
};

/// The same for narrow vectors, or rows with gaps between them. `Sweep::locate` numbers segments of dense rows, so
/// that a thread finds its row and its pieces only once.
template <class Sweep>
class CopySegments {
 public:
  using Arguments = typename Sweep::Arguments;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    Point first = {};
    const Count number = Count(thread.block()) * (Sweep::kThreads / kTeam) + thread.index() / kTeam;
    if (!Sweep::locate(arguments, number, first)) return;
    const Index left = Sweep::row_points(arguments) - first.at[kDim];
    const int vectors = left < kVectors * kWidth ? int(left) / kWidth : kVectors;
    const Point last = along(first, vectors - 1);
    const typename Segment::Arguments segment{arguments, end_at(arguments, first), end_at(arguments, last)};

    const int place = thread.index() % kTeam;
    int shift = 0;
    if constexpr (Sweep::kHasRaggedGaps) {
      if (place == 0 && first.at[kDim] == 0) prefetch(segment.first.target);
      if (place == 1 && left <= kVectors * kWidth) prefetch(segment.last.target);
      // With one round more, each round's stores can start where a sector does.
      shift = reinterpret_cast<unsigned long long>(segment.first.target) / (kWidth * sizeof(Target)) % kTeam;
    }
    copy_vectors<Segment, Sweep::kVectorsPerThread + Sweep::kHasRaggedGaps>(segment, [&](int round, Point& point) {
      const int vector = round * kTeam + place - shift;
      point = along(first, vector);
      return unsigned(vector) < unsigned(vectors);
    });
  }

 private:
  using Count = typename Sweep::Count;
  using Index = typename Sweep::Index;
  using Point = typename Sweep::Point;
  using Source = typename Sweep::Source;
  using Target = typename Sweep::Target;
  static constexpr int kDim = Sweep::kRowDim;
  static constexpr int kWidth = Sweep::kWidth;
  static constexpr int kTeam = Sweep::kSegmentThreads;
  static constexpr int kVectors = kTeam * Sweep::kVectorsPerThread;

  struct End {
    Index index;
    /// The points of a row that have equal slices are in one piece.
    int source_slice, target_slice;
    const Source* source;
    Target* target;
  };

  /// The sweep, with maps that search only for points in neither of the pieces at a segment's ends.
  struct Segment : Sweep {
    struct Arguments {
      const typename Sweep::Arguments& all;
      End first, last;
    };

    static WEFFT_DEVICE const Source* source(const Arguments& a, const Point& p) {
      const int slice = Sweep::source_slice(a.all, p);
      if (slice != a.first.source_slice && slice != a.last.source_slice) return Sweep::source(a.all, p);
      return (slice == a.first.source_slice ? a.first.source - a.first.index : a.last.source - a.last.index) +
             p.at[kDim];
    }
    static WEFFT_DEVICE Target* target(const Arguments& a, const Point& p) {
      const int slice = Sweep::target_slice(a.all, p);
      if (slice != a.first.target_slice && slice != a.last.target_slice) return Sweep::target(a.all, p);
      return (slice == a.first.target_slice ? a.first.target - a.first.index : a.last.target - a.last.index) +
             p.at[kDim];
    }
  };

  static WEFFT_DEVICE Point along(Point point, int vectors) {
    point.at[kDim] += vectors * kWidth;
    return point;
  }

  static WEFFT_DEVICE End end_at(const Arguments& a, const Point& p) {
    return {p.at[kDim], Sweep::source_slice(a, p), Sweep::target_slice(a, p), Sweep::source(a, p), Sweep::target(a, p)};
  }
};

/// For maps that differ in it: a block turns one square tile in shared memory, so that both sides coalesce.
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
