// A copy whose rows are not aligned. A team of threads takes a segment of a row, and cuts it into runs that have one
// piece on each side. It loads a run's elements singly, and stores them as vectors from the first whole sector on.
#pragma once

#include "templates/indexing.cuh"
#include "templates/numbers.cuh"

namespace wefft::device {

template <class Sweep>
class CopySegments {
 public:
  using Arguments = typename Sweep::Arguments;

  static WEFFT_DEVICE void run(const Arguments& arguments, Thread thread) {
    Point point = {};
    const Count segment = Count(thread.block()) * (Sweep::kThreads / kTeam) + thread.index() / kTeam;
    if (!Sweep::locate(arguments, segment, point)) return;
    const Index in_row = Sweep::row_points(arguments) - point.at[Sweep::kRowDim];
    for (int left = in_row < kSegment ? int(in_row) : kSegment; left > 0;) {
      const int length = run_length(arguments, point, left);
      copy({Sweep::source(arguments, point), Sweep::target(arguments, point)}, length, thread.index() % kTeam);
      point.at[Sweep::kRowDim] += length;
      left -= length;
    }
  }

 private:
  using Count = typename Sweep::Count;
  using Index = typename Sweep::Index;
  using Point = typename Sweep::Point;
  using Element = typename Sweep::Loaded;
  using Target = typename Sweep::Target;
  static constexpr int kTeam = Sweep::kTeamThreads;
  static constexpr int kRounds = Sweep::kVectorsPerThread;
  static constexpr int kLanes = Sweep::kStoredWidth;
  static constexpr int kSegment = kTeam * kRounds * kLanes;
  static constexpr int kSectorPoints = kSectorBytes / sizeof(Target);

  struct Ends {
    const typename Sweep::Source* source;
    Target* target;
  };

  /// The sweep as it is within one run, where both maps are plain offsets.
  template <int kPoints>
  struct Straight : Sweep {
    using Arguments = Ends;
    using Point = int;
    static constexpr int kWidth = kPoints;

    static WEFFT_DEVICE const typename Sweep::Source* source(const Ends& run, int at) { return run.source + at; }
    static WEFFT_DEVICE Target* target(const Ends& run, int at) { return run.target + at; }
  };

  /// The number of points from `first` on, up to `most`, that have the same piece on each side.
  static WEFFT_DEVICE int run_length(const Arguments& a, const Point& first, int most) {
    const int source = Sweep::source_piece(a, first);
    const int target = Sweep::target_piece(a, first);
    const auto reaches = [&](int length) {
      Point last = first;
      last.at[Sweep::kRowDim] += length - 1;
      return Sweep::source_piece(a, last) == source && Sweep::target_piece(a, last) == target;
    };
    if (reaches(most)) return most;
    int least = 1;
    while (most - least > 1) {
      const int middle = (least + most) / 2;
      (reaches(middle) ? least : most) = middle;
    }
    return least;
  }

  static WEFFT_DEVICE void copy(const Ends& run, int length, int place) {
    if constexpr (Sweep::kHasRaggedGaps) {
      if (place < 2) prefetch(run.target + place * (length - 1));
    }
    const int to_sector = int(-(reinterpret_cast<unsigned long long>(run.target) / sizeof(Target)) % kSectorPoints);
    const int head = to_sector < length ? to_sector : length;
    const int body = (length - head) / kLanes * kLanes;
    constexpr int kLooseRounds = ceil_div(kSectorPoints + kLanes - 2, kTeam);
    const auto loose = [&](int round) { return place + round * kTeam + (place + round * kTeam < head ? 0 : body); };
    const auto packed = [&](int round) { return (place + round * kTeam) * kLanes; };

    // All loads are issued before the first store, to keep enough bytes in flight.
    Vector<Element, kLanes> vectors[kRounds];
    Vector<Element, 1> singles[kLooseRounds];
    WEFFT_UNROLL
    for (int round = 0; round < kRounds; ++round) {
      if (packed(round) >= body) continue;
      WEFFT_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) {
        vectors[round].lane[lane] = load_as<Element, Straight<1>>(run, head + packed(round) + lane).lane[0];
      }
    }
    WEFFT_UNROLL
    for (int round = 0; round < kLooseRounds; ++round) {
      if (loose(round) < length) singles[round] = load_as<Element, Straight<1>>(run, loose(round));
    }
    WEFFT_UNROLL
    for (int round = 0; round < kRounds; ++round) {
      if (packed(round) < body) store_scaled<Straight<kLanes>>(run, head + packed(round), vectors[round]);
    }
    WEFFT_UNROLL
    for (int round = 0; round < kLooseRounds; ++round) {
      if (loose(round) < length) store_scaled<Straight<1>>(run, loose(round), singles[round]);
    }
  }
};

}  // namespace wefft::device
